import type { CSSProperties, ReactNode } from 'react';
import { formatCount } from './format.ts';

const MAX_ROWS = 200;
/** A column of no fixed width gets at least so much. Past that the table scrolls, and its buttons stay in sight. */
const NARROWEST = 110;

interface CardProps {
  title: string;
  note?: ReactNode;
  /** Controls at the right of the title. */
  actions?: ReactNode;
  className?: string;
  children: ReactNode;
}

export function Card({ title, note, actions, className = '', children }: CardProps): ReactNode {
  return (
    <section className={`card ${className}`} aria-label={title}>
      <div className="bar">
        <h2>{title}</h2>
        <span className="muted small grow clip">{note}</span>
        {actions}
      </div>
      {children}
    </section>
  );
}

interface ListingProps<Item> extends Omit<CardProps, 'children'> {
  /** Undefined until the broker has answered. */
  items?: Item[];
  error?: string;
  /** What to say when there are none. */
  none: ReactNode;
  /** Each column's heading, and its width if that is fixed. One with no heading holds buttons. */
  columns: [string, number?][];
  row: (item: Item, index: number) => ReactNode;
}

/** A table on a card, with its loading, empty and error states. */
export function Listing<Item>({ items, error, none, columns, row, note, ...card }: ListingProps<Item>): ReactNode {
  const cut = items && items.length > MAX_ROWS && `the first ${MAX_ROWS} of ${formatCount(items.length)}`;
  const least = columns.reduce((sum, [, width = NARROWEST]) => sum + width, 0);
  return (
    <Card {...card} note={cut || note}>
      {items?.length ? (
        <div className="scroll" tabIndex={0}>
          <table className="table" style={{ '--least-width': `${least}px` } as CSSProperties}>
            <thead>
              <tr>
                {columns.map(([heading, width]) => (
                  <th key={heading} className={heading ? undefined : 'actions'} style={{ width }}>
                    {heading || <span className="unseen">Actions</span>}
                  </th>
                ))}
              </tr>
            </thead>
            <tbody>{items.slice(0, MAX_ROWS).map(row)}</tbody>
          </table>
        </div>
      ) : (
        <p className="padded muted" role={error ? 'alert' : undefined}>
          {error ?? (items ? none : 'Loading…')}
        </p>
      )}
    </Card>
  );
}

export function Count({ value, loss }: { value: number; loss?: boolean }): ReactNode {
  return <td className={`number ${value ? (loss ? 'loss' : '') : 'muted'}`}>{formatCount(value)}</td>;
}
