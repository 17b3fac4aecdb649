import type { ReactNode } from 'react';
import { formatCount } from '../ui/format.ts';

const MAX_ROWS = 200;

interface ListingProps<Item> {
  title: string;
  note?: string;
  /** Undefined until the broker has answered. */
  items?: Item[];
  error?: string;
  /** What to say when there are none. */
  none: string;
  /** Each column's heading, and its width if that is fixed. */
  columns: [string, number?][];
  row: (item: Item, index: number) => ReactNode;
}

/** One titled table of the view. */
export function Listing<Item>({ title, note, items, error, none, columns, row }: ListingProps<Item>): ReactNode {
  return (
    <section className="listing" aria-label={title}>
      <div className="bar">
        <h2>{title}</h2>
        <span className="muted small">
          {items && items.length > MAX_ROWS ? `the first ${MAX_ROWS} of ${formatCount(items.length)}` : note}
        </span>
      </div>
      {items?.length ? (
        <div className="scroll">
          <table className="table">
            <thead>
              <tr>
                {columns.map(([heading, width]) => (
                  <th key={heading} style={{ width }}>
                    {heading}
                  </th>
                ))}
              </tr>
            </thead>
            <tbody>{items.slice(0, MAX_ROWS).map(row)}</tbody>
          </table>
        </div>
      ) : (
        <p className="padded muted">{error ?? (items ? none : 'Loading…')}</p>
      )}
    </section>
  );
}

export function Count({ value, loss }: { value: number; loss?: boolean }): ReactNode {
  return <td className={`number ${value ? (loss ? 'loss' : '') : 'muted'}`}>{formatCount(value)}</td>;
}
