import { parse } from 'csv-parse/browser/esm/sync';
import { KeyRound, Plus, Trash2, X } from 'lucide-react';
import { useCallback, useRef, useState, type ClipboardEvent, type KeyboardEvent, type ReactNode } from 'react';
import type { Table } from '../../sdk/api/index.ts';
import { plural } from '../../engine/language/index.ts';
import { useSearch } from '../navigation/route.ts';
import { Button, IconButton, SearchBox } from '../ui/controls.tsx';
import { useSliced } from '../ui/slices.ts';
import { useRows } from '../ui/use-rows.ts';
import { addColumn, addRow, findRows, makeKey, removeColumn, setCells } from './edits.ts';

const ROW_HEIGHT = 30;
const COLUMN_WIDTH = 150;

interface Props {
  table: Table;
  /** The row that keeps it from being saved. */
  faulty: number | undefined;
  onChange: (table: Table) => void;
}

export function Grid({ table, faulty, onChange }: Props): ReactNode {
  const { columns, rows } = table;
  const [search, setSearch] = useSearch();
  // The row being typed in stays, though it may stop fitting the search.
  const [typingIn, setTypingIn] = useState<number>();
  const wanted = search.trim().toLowerCase();
  const kept = wanted ? typingIn : undefined;
  const find = useCallback(() => findRows(rows, wanted, kept), [rows, wanted, kept]);
  const found = useSliced(wanted ? find : undefined);
  const count = found?.length ?? rows.length;
  const frame = useRef<HTMLDivElement>(null);
  const list = useRows(frame, count, ROW_HEIGHT);
  const items = list.getVirtualItems();

  /** A row that was just added, or is far away, takes a frame or two to be there. */
  function focus(place: number, column: number, tries = 10): void {
    const cell = frame.current?.querySelector<HTMLInputElement>(`[data-cell="${place} ${column}"]`);
    if (cell) return (cell.focus(), cell.select());
    list.scrollToIndex(place);
    if (tries) requestAnimationFrame(() => focus(place, column, tries - 1));
  }
  function append(): void {
    setSearch('');
    onChange(addRow(table));
    focus(rows.length, 0);
  }
  function onKeyDown(event: KeyboardEvent, place: number, column: number): void {
    const next = place + ({ ArrowUp: -1, ArrowDown: 1, Enter: 1 }[event.key] ?? 0);
    if (next === place || event.nativeEvent.isComposing) return;
    event.preventDefault();
    if (next >= 0 && next < count) focus(next, column);
    else if (event.key === 'Enter') append();
  }
  /** A spreadsheet copies cells with tabs and line ends between them. */
  function onPaste(event: ClipboardEvent, row: number, column: number): void {
    const text = event.clipboardData.getData('text/plain').replace(/\r?\n$/, '');
    if (!/[\t\n]/.test(text)) return;
    event.preventDefault();
    setSearch('');
    const read = (quote: boolean): string[][] =>
      parse(text, { delimiter: '\t', relax_column_count: true, relax_quotes: true, quote });
    let block: string[][];
    try {
      block = read(true);
    } catch {
      block = read(false);
    }
    onChange(setCells(table, row, column, block));
  }

  return (
    <>
      <div className="bar tools">
        <SearchBox
          label="Search the rows"
          value={search}
          onText={(text) => (setSearch(text), setTypingIn(undefined))}
        />
        <span className="muted small number grow" role="status">
          {found && `${count.toLocaleString('en')} of `}
          {plural(rows.length, 'row')}
        </span>
        <Button icon={Plus} onClick={append}>
          Add a row
        </Button>
        <Button icon={Plus} onClick={() => onChange(addColumn(table))}>
          Add a column
        </Button>
      </div>
      <div ref={frame} className="scroll cells">
        <table
          className="table"
          aria-label="Rows"
          aria-rowcount={count + 1}
          style={{ minWidth: columns.length * COLUMN_WIDTH + 110 }}
        >
          <thead>
            <tr>
              <th className="row-number">Row</th>
              {columns.map((name, column) => (
                <th key={column}>
                  <span className="row">
                    <input
                      aria-label={`Name of column ${column + 1}`}
                      spellCheck={false}
                      value={name}
                      onChange={({ target }) => onChange({ columns: columns.with(column, target.value), rows })}
                    />
                    {column > 0 && (
                      <IconButton
                        icon={KeyRound}
                        label={`Make ${name} the key`}
                        onClick={() => onChange(makeKey(table, column))}
                      />
                    )}
                    {column ? (
                      <IconButton
                        icon={X}
                        label={`Remove the column ${name}`}
                        onClick={() => onChange(removeColumn(table, column))}
                      />
                    ) : (
                      <span className="badge row" data-tone="accent">
                        <KeyRound /> key
                      </span>
                    )}
                  </span>
                </th>
              ))}
              <th className="row-end">
                <span className="unseen">Remove</span>
              </th>
            </tr>
          </thead>
          <tbody>
            <tr aria-hidden style={{ height: items[0]?.start ?? 0 }} />
            {items.map(({ index: place }) => {
              const row = found?.[place] ?? place;
              // What was found may be a moment older than the rows.
              if (row >= rows.length) return null;
              return (
                <tr key={row} aria-rowindex={place + 2}>
                  <td className="row-number muted number">{row + 1}</td>
                  {rows[row]!.map((cell, column) => (
                    <td key={column}>
                      <input
                        className="mono"
                        aria-label={`${columns[column]}, row ${row + 1}`}
                        aria-invalid={row === faulty && column === 0}
                        data-cell={`${place} ${column}`}
                        spellCheck={false}
                        value={cell}
                        onChange={({ target }) => (
                          setTypingIn(row),
                          onChange(setCells(table, row, column, [[target.value]]))
                        )}
                        onKeyDown={(event) => onKeyDown(event, place, column)}
                        onPaste={(event) => onPaste(event, row, column)}
                      />
                    </td>
                  ))}
                  <td>
                    <IconButton
                      icon={Trash2}
                      label={`Remove row ${row + 1}`}
                      onClick={() => onChange({ columns, rows: rows.toSpliced(row, 1) })}
                    />
                  </td>
                </tr>
              );
            })}
            <tr aria-hidden style={{ height: list.getTotalSize() - (items.at(-1)?.end ?? 0) }} />
          </tbody>
        </table>
        {!count && (
          <p className="padded muted">
            {rows.length ? 'No row has that in it.' : 'No rows yet. Add one, or import a file.'}
          </p>
        )}
      </div>
    </>
  );
}
