import { InputError, plural, quote } from '../../engine/contracts/index.ts';
import { HEADER_SEARCH_ROWS, headerAmong } from './header.ts';
import { countLineEnds, holdsEvents, type Batches, type FileRecord, type Reading } from './record.ts';
import { filled, hasOnlyWords, isComment, isDate, isValue, usedWidth, timeColumn, type Row } from './rows.ts';
import { hintsAtTime, namesTime } from './time-like.ts';

/** Quick, and true of nearly every time, but of no column's name. */
const MAY_BE_TIME = /^\d|\d:\d\d/;

function columnNames({ line, cells }: Row, reading: Reading): string[] {
  const { file } = reading;
  if (reading.headerLine === undefined && (cells.every(isValue) || isDate(cells[0]!))) {
    throw new InputError(`${file}:${line}: The table has no column names. Add a line such as time,value above it.`);
  }
  const seen = new Map<string, number>();
  return cells.map((cell, index) => {
    const given = cell.replace(/\s+/g, ' ') || `column${index + 1}`;
    let name = given;
    while (seen.has(name)) name = `${given}_${seen.set(given, seen.get(given)! + 1).get(given)}`;
    seen.set(name, 1);
    if (name !== given)
      reading.onRemark({
        file,
        line,
        message: `Another column is named ${quote(given)}, so this one is ${quote(name)}.`,
      });
    return name;
  });
}

function recordMaker(header: Row, reading: Reading, table = 0): (row: Row) => FileRecord | undefined {
  const { file } = reading;
  const names = columnNames(header, reading);
  const width = usedWidth(header);
  reading.onColumns?.(names.filter((_, index) => header.cells[index]));
  // Copying keeps a column named __proto__ an ordinary field. A column with no name appears only where it has a value.
  const blank = Object.fromEntries(names.filter((_, index) => header.cells[index]).map((name) => [name, '']));
  return (row) => {
    const { line, cells } = row;
    const last = usedWidth(row);
    // The header comes again where files were joined.
    if (!last || cells.every((cell, index) => cell === header.cells[index])) return undefined;
    if (last > names.length || cells.length < width) {
      const bad = last > names.length;
      const advice = bad ? 'Put quotes around a cell that holds the separator.' : 'The rest are read as empty.';
      const message = `This row has ${plural(cells.length, 'cell')}, and the header has ${names.length}. ${advice}`;
      reading.onRemark({ file, line, message, bad });
      if (bad) return undefined;
    }
    const data = { ...blank };
    let size = names.length * 16;
    for (let index = 0; index < last; index++) {
      const cell = cells[index]!;
      if (cell) data[names[index]!] = cell;
      size += cell.length;
    }
    return table ? { line, data, untyped: true, size, table } : { line, data, untyped: true, size };
  };
}

/** Among events, a row with no time may be a row of units, a note, or the start of another table. What follows it tells. */
class EventTables {
  private toRecord: ReturnType<typeof recordMaker>;
  private table = 0;
  /** The column that holds the times, once a row has shown it. */
  private at = -1;
  private isFresh = true;
  private previous: Row;
  private held: Row[] = [];
  /** Whether an empty row stands above those that are held. */
  private isApart = false;
  private isSkipping = false;
  private records: FileRecord[] = [];

  constructor(
    private header: Row,
    private readonly reading: Reading,
  ) {
    this.toRecord = recordMaker(header, reading);
    this.previous = header;
  }

  read(batch: Row[]): FileRecord[] {
    for (const row of batch) {
      const isUsual = this.at < 0 ? !this.isFresh : MAY_BE_TIME.test(row.cells[this.at] ?? '');
      if (isUsual && !this.held.length && !this.isSkipping) this.add(row);
      else if (usedWidth(row)) this.weigh(row);
      else continue;
      this.previous = row;
    }
    // A table with no times may come through a pipe, and must not wait for one.
    if (this.at < 0) this.release();
    return this.records.splice(0);
  }

  end(): FileRecord[] {
    const [first, second] = this.held;
    // A logger may close its table with the header, and notes on the columns.
    if (this.at >= 0 && second && first!.cells.join() === this.header.cells.join()) {
      this.remark(second, 'This is no part of a table, so it is skipped.');
      this.held = [];
    }
    this.release();
    return this.records;
  }

  private add(row: Row): void {
    const record = this.toRecord(row);
    if (record) this.records.push(record);
  }

  private weigh(row: Row): void {
    const { previous, held } = this;
    const isApart = row.line > previous.line + 1 + countLineEnds(previous.cells.join());
    const at = timeColumn(row);
    const isLabelled = at !== this.at && /^\p{L}\D*$/u.test(row.cells[this.at] ?? '');
    if (hasOnlyWords(row) || (isLabelled && (isApart || (this.isApart && held.length > 0)) && filled(row) <= 2)) {
      this.isApart = isApart || (held.length > 0 && this.isApart);
      if (held.push(row) > HEADER_SEARCH_ROWS) this.release();
      return;
    }
    if (at >= 0 && held.length) this.begin(row, at);
    if (this.isFresh && at >= 0) this.at = at;
    this.release();
    if (at === this.at) this.isSkipping = false;
    this.isFresh = false;
    if (!this.isSkipping) this.add(row);
  }

  /** Looks among the held rows for what belongs above this record. */
  private begin(record: Row, at: number): void {
    const { reading } = this;
    const header = this.isFresh ? undefined : headerAmong(this.held, record, reading);
    const name = header?.cells[at] ?? '';
    const isOther =
      at !== this.at ||
      usedWidth(record) !== usedWidth(this.header) ||
      hintsAtTime(name) ||
      header?.cells.some((cell) => this.header.cells.includes(cell));
    if (header && (namesTime(name) || ((this.isApart || this.isSkipping) && isOther))) {
      const above = this.held.splice(0, this.held.indexOf(header) + 1).slice(0, -1);
      const note = above.find((row) => !isComment(row));
      if (note && !this.isSkipping) this.remark(note, 'This is no part of a table, so it is skipped.');
      if (header.cells.join() !== this.header.cells.join()) {
        this.remark(header, 'Another table begins here, and is read too.');
        this.toRecord = recordMaker((this.header = header), reading, ++this.table);
      }
      this.isFresh = true;
    }
    if (!this.isFresh) return;
    const isUnits = ({ cells }: Row): boolean =>
      cells.some((cell, index) => cell && isValue(record.cells[index] ?? '') && index !== at);
    for (const row of this.held.filter(isUnits))
      if (row.cells.join() !== this.header.cells.join())
        this.remark(row, 'This row has no time and no numbers, so it is skipped as a row of units.');
    this.held = this.held.filter((row) => !isUnits(row));
  }

  private release(): void {
    const rows = this.held.splice(0);
    if (!rows.length || this.isSkipping) return;
    if (this.isApart && !this.isFresh) {
      this.isSkipping = true;
      return this.remark(rows[0]!, 'From here, rows that stand apart from the table and have no time are skipped.');
    }
    const isTimed = this.at >= 0 && filled(this.header) > 1;
    for (const row of rows) {
      const isNote = isComment(row) || (usedWidth(row) === 1 && /[\s,;]/.test(row.cells[0]!));
      if (isTimed && isNote) this.remark(row, 'This is no part of a table, so it is skipped.');
      else this.add(row);
    }
  }

  private remark({ line }: Row, message: string): void {
    this.reading.onRemark({ file: this.reading.file, line, message });
  }
}

/** A logger may write no header at all. */
function eventTables(batch: Row[], reading: Reading): EventTables {
  const [first, second] = [batch[0]!, batch.slice(1).find(filled)];
  const at = reading.headerLine === undefined && second ? timeColumn(first) : -1;
  if (at < 0 || at !== timeColumn(second!)) return new EventTables(batch.shift()!, reading);
  const cells = first.cells.map((_, index) => `column${index + 1}`);
  const message = 'The table has no column names, so they are column1, column2 and so on.';
  reading.onRemark({ file: reading.file, line: first.line, message });
  return new EventTables({ line: first.line - 1, cells }, reading);
}

/** Turns rows into records. The first row is the header. */
export async function* readTable(rows: Batches<Row>, reading: Reading): AsyncGenerator<FileRecord[]> {
  let toRecord: ReturnType<typeof recordMaker> | undefined;
  let tables: EventTables | undefined;
  /** A first row that has a time, until the second shows whether it is a header. */
  let waiting: Row[] = [];
  for await (const next of rows) {
    const batch = waiting.length ? waiting.concat(next) : next;
    waiting = !tables && holdsEvents(reading) && batch.length === 1 && timeColumn(batch[0]!) >= 0 ? batch : [];
    if (!batch.length || waiting.length) continue;
    if (holdsEvents(reading)) yield (tables ??= eventTables(batch, reading)).read(batch);
    else {
      toRecord ??= recordMaker(batch.shift()!, reading);
      yield batch.map(toRecord).filter((record) => record !== undefined);
    }
  }
  if (waiting.length) tables = eventTables(waiting, reading);
  if (tables) yield tables.end();
}
