/** Finds the row that holds a table's column names. */
import { advise } from './advice.ts';
import { holdsEvents, type Reading } from './record.ts';
import { filled, hasOnlyWords, isComment, isDate, isValue, usedWidth, timeColumn, type Row } from './rows.ts';
import { PART_NAMES, hintsAtTime, namesOnlyTime, namesTime, timeKind } from './time-like.ts';
import { unitNamed } from './units.ts';
import { zoneInTitle } from './zones.ts';

/** How far down a header is looked for. */
export const HEADER_SEARCH_ROWS = 100;
/** Besides the names there may be groups, units, types and devices. */
const MAX_HEADING_ROWS = 8;

/** Those that pass the test, unless none does. */
function prefer(rows: Row[], test: (row: Row) => boolean): Row[] {
  return rows.some(test) ? rows.filter(test) : rows;
}

/** Names differ from one another, where types, units and a device's serial number repeat. */
function mostVaried(rows: Row[]): Row[] {
  const counts = rows.map(({ cells }) => new Set(cells.filter(Boolean)).size);
  return rows.filter((_, index) => counts[index] === Math.max(...counts));
}

export const namesParts = ({ cells }: Row): boolean =>
  [PART_NAMES.year, PART_NAMES.month, PART_NAMES.day].every((part) => cells.some((cell) => part.test(cell)));

const holdsUnits = (row: Row): boolean =>
  row.cells.filter((cell) => /^[([].*[)\]]$|^UTC$/.test(cell) || unitNamed(cell)).length * 2 >= filled(row);

/** A label and its values, such as "Interval:,10". In a header, either every name has a colon or none does. */
const isDetail = ({ cells: [label = '', value = ''] }: Row): boolean =>
  label.endsWith(':') && !value.endsWith(':') && !namesOnlyTime(label);

/** Which of the rows above a table's first record names its columns. */
export function headerAmong(above: Row[], record: Row, { knownColumns = [] }: Reading): Row | undefined {
  const at = timeColumn(record);
  const wide = prefer(
    above.filter((row) => filled(row) >= Math.min(2, filled(record)) && usedWidth(row) * 2 > usedWidth(record)),
    (row) => !isComment(row) || row === above.at(-1),
  ).filter((row) => (!isComment(row) || hasOnlyWords(row)) && !isDetail(row));
  const isKnown = ({ cells }: Row): boolean => cells.some((cell) => knownColumns.includes(cell.toLowerCase()));
  const covers = (row: Row): boolean => usedWidth(row) >= usedWidth(record);
  const named = wide.filter((row) => namesTime(row.cells[at] ?? '') || isKnown(row));
  // Export details such as "Time zone,UTC" speak of the time too.
  const namesOnlyIt = ({ cells }: Row): boolean => namesOnlyTime(cells[at] ?? '');
  if (named.length) return prefer(mostVaried(prefer(prefer(named, hasOnlyWords), covers)), namesOnlyIt)[0];
  const rows = prefer(wide.filter(covers), hasOnlyWords);
  const areRecords = rows.length > MAX_HEADING_ROWS && record.line - rows[0]!.line <= rows.length;
  return areRecords ? undefined : mostVaried(prefer(rows, (row) => !holdsUnits(row))).at(-1);
}

/** Events show where their table begins by their times, whatever its columns are called. With no header, the first of them. */
function aboveTimes(rows: Row[], usual: Row, reading: Reading): Row | undefined {
  // Records may be numbered #1, #2 and so on.
  const isNote = (row: Row): boolean => isComment(row) && !/^#\d/.test(usual.cells[0]!);
  const columns = rows.map((row) => (isNote(row) ? -1 : timeColumn(row)));
  let from = 0;
  for (let start = 0; start < rows.length; start++) {
    // A header may have times for names, where each row is a day.
    const isHeading =
      (columns[start + 1] ?? -1) >= 0 &&
      !timeKind(rows[start + 1]!.cells[columns[start]!], 'time') &&
      isValue(rows[start + 1]!.cells[columns[start]!] ?? '');
    if (columns[start]! < 0 || isHeading) continue;
    let end = start + 1;
    while ((columns[end] ?? -1) >= 0) end++;
    const [first, above, run] = [rows[start]!, rows.slice(from, start), rows.slice(start, end)];
    const header = headerAmong(above, first, reading);
    // Export details are labels, each with its value, such as "From,2026-03-01".
    const labels = new Set(
      run.flatMap(({ cells }, index) => (columns[start + index] === 1 && !isValue(cells[0]!) ? cells[0]! : [])),
    );
    const isDetails =
      labels.size === run.length && !(header && hintsAtTime(header.cells[1] ?? '') && hasOnlyWords(header));
    const isWide = run.some((row) => filled(row) * 2 > filled(usual));
    const isSure = header?.cells.some(namesOnlyTime) && hasOnlyWords(header) && (isWide || run.length > 1);
    if (isSure || end === rows.length || (run.length > 1 && !isDetails && (isWide || header)))
      return (
        header ??
        (run.length > 1 && rows.slice(0, start).every((row) => filled(row) < 2 || isNote(row) || isDetail(row))
          ? first
          : undefined)
      );
    [from, start] = [end, end];
  }
  return undefined;
}

/** Details such as "Exported,2026-03-01" are as wide as a narrow table. An empty row, and then only words, ends them. */
function belowDetails(rows: Row[], first: Row): Row | undefined {
  if (!first.cells.some(isDate)) return undefined;
  const next = rows.find(({ line }, index) => line > first.line && line > rows[index - 1]!.line + 1);
  return next && filled(next) >= filled(first) && !next.cells.some(isValue) ? next : undefined;
}

/** A group's name stands over the first of its columns. The full row below it has words where all later ones have values. */
function belowGroups(rows: Row[], first: Row): Row | undefined {
  const [next, ...rest] = rows.slice(rows.indexOf(first) + 1);
  const hasGap = first.cells.slice(1, usedWidth(first)).includes('');
  if (!hasGap || !next || !rest.length || filled(next) < usedWidth(first) || next.cells.some(isValue)) return undefined;
  return next.cells.some((_, index) => rest.every(({ cells }) => isValue(cells[index] ?? ''))) ? next : undefined;
}

/** Which of a table's first rows holds the column names. Above it may be a title, export details or group names. */
export function findHeader(sample: Row[], reading: Reading): Row | undefined {
  const { headerLine, knownColumns = [] } = reading;
  if (headerLine !== undefined) return sample.find(({ line }) => line >= headerLine);
  const rows = sample.filter(filled).slice(0, HEADER_SEARCH_ROWS);
  // The lower rows tell the table's width, since a title may be long and a bad row may be longer.
  const lower = rows.slice(rows.length >> 1).sort((a, b) => usedWidth(a) - usedWidth(b));
  const usual = lower[(lower.length - 1) >> 1];
  if (!usual) return undefined;
  const timed = holdsEvents(reading) ? (aboveTimes(rows, usual, reading) ?? rows.find(namesParts)) : undefined;
  if (timed) return timed;
  const wide = rows.filter((row) => filled(row) * 2 > filled(usual));
  const named = wide.filter(({ cells }) => cells.some((cell) => knownColumns.includes(cell.toLowerCase())));
  const [fullest] = named.filter(({ cells }) => !cells.some(isValue)).sort((a, b) => filled(b) - filled(a));
  const covers = (row: Row): boolean => usedWidth(row) >= usedWidth(usual);
  const first = wide.find(covers);
  return (
    fullest ??
    named.find(covers) ??
    (first && (belowDetails(rows, first) ?? belowGroups(rows, first))) ??
    first ??
    rows[0]
  );
}

/** Says that the rows above the header are skipped, and gives what they say of the zone. */
export function readTitle(sample: Row[], header: Row, reading: Reading): string | undefined {
  const title = sample.filter((row) => row.line < header.line && filled(row));
  const lead = 'This line is read as the header, and those above it are skipped. If that is wrong,';
  if (title.length && reading.headerLine === undefined)
    reading.onRemark({ file: reading.file, line: header.line, ...advise(lead, { choice: 'headerLine' }) });
  return zoneInTitle(title.map(({ cells }) => cells));
}
