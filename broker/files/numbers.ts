import { quote } from '../language/index.ts';
import type { DecimalMark } from './choices.ts';
import type { Batches, FileRecord, Reading } from './record.ts';
import { settle, type Question } from './settle.ts';

const MAX_NUMBER_LENGTH = 48;
const INTEGER = /^-?\d+$/;
/** The usual case. Three decimals are not among it, since they could be thousands. */
const PLAIN_DECIMAL = /^-?\d+\.(?:\d\d?|\d{4,})$/;
const MAY_BE_NUMBER = /^[-+−–(（－]?[.,]?[\d０-９][\d０-９.,．，'’\seE+)）-]*$/;
const CURRENCY = /(?<=^[-−(]?)\p{Sc}\s?|\s?\p{Sc}(?=\)?$)/u;
const PERCENTAGE = /^[-+−]?\d[\d.,]*\s?%$/;
const IP_ADDRESS = /^(?:[12]?\d?\d\.){3}[12]?\d?\d$/;
const SPELLINGS: Record<DecimalMark, RegExp> = {
  // In India, groups have two digits but for the last.
  point: /^([-+]?)(\d*|[1-9]\d{0,2}(?:[,'’_]\d{3})+|[1-9]\d?(?:,\d\d)+,\d{3})(?:\.(\d+))?(e[-+]?\d+)?$/i,
  comma: /^([-+]?)(\d*|[1-9]\d{0,2}(?:[.'’_]\d{3})+)(?:,(\d+))?(e[-+]?\d+)?$/i,
};

/** A cell as a program would write it, under each decimal mark that makes it a number. */
type Spellings = Partial<Record<DecimalMark, string>>;

function spell(cell: string): Spellings {
  if (INTEGER.test(cell)) return { point: cell, comma: cell };
  if (PLAIN_DECIMAL.test(cell)) return { point: cell };
  if (cell.length > MAX_NUMBER_LENGTH || IP_ADDRESS.test(cell)) return {};
  if (!MAY_BE_NUMBER.test(cell)) return CURRENCY.test(cell) ? spell(cell.replace(CURRENCY, '')) : {};
  // A plain space joins digits only in a number with decimals: 123 456 789 may be a telephone number.
  const text = !/[^\d.,-]|-$/.test(cell)
    ? cell
    : cell
        .replace(/[.,]/.test(cell) ? /\s/g : /[^\S ]/g, '_')
        .normalize('NFKC')
        .replace(/^[−–]/, '-')
        .replace(/^\((.*)\)$|^(.*)-$/, '-$1$2');
  const under = (mark: DecimalMark): string | undefined => {
    const [, sign, whole, fraction, exponent = ''] = SPELLINGS[mark].exec(text) ?? [];
    return whole || fraction
      ? `${sign}${whole!.replace(/\D/g, '')}${fraction ? `.${fraction}` : ''}${exponent}`
      : undefined;
  };
  return { point: under('point'), comma: under('comma') };
}

interface Column {
  numbers: number;
  others: number;
  mark?: DecimalMark;
  /** It showed its mark, and so speaks for the file. `1.234.567` does not: it may be a version or an account. */
  hasDecimals?: boolean;
  /** The first cell that needs the mark to be known. */
  doubt?: string;
  remarked: Set<string>;
}

/**
 * Works out how a table writes its numbers. A column's own cells decide first, then the rest of the file. Only
 * columns that hold mostly numbers are touched.
 */
class NumberReader implements Question {
  private readonly columns = new Map<string, Column>();
  private mark: DecimalMark | undefined;

  constructor(
    private readonly reading: Reading,
    private readonly usualMark: DecimalMark | undefined,
  ) {}

  get doubt(): string | undefined {
    if (this.mark ?? this.reading.decimal) return undefined;
    return [...this.columns.values()].find((column) => column.doubt && !column.mark && isNumeric(column))?.doubt;
  }

  hear(batch: FileRecord[]): void {
    this.eachCell(batch, (cell, column, _name, { line }) => {
      const { point, comma } = spell(cell);
      if (point === undefined && comma === undefined) return void column.others++;
      column.numbers++;
      if (point === undefined || comma === undefined) {
        column.mark ??= point === undefined ? 'comma' : 'point';
        column.hasDecimals ||= (point ?? comma)!.includes('.');
      } else if (point !== comma && !(this.usualMark && point === cell)) {
        column.doubt ??=
          `${this.reading.file}:${line}: ${quote(cell)} may be ${point} or ${comma}, and no other number settles it. ` +
          'Give --decimal point or --decimal comma.';
      }
    });
    const shown = [...this.columns.values()].filter((column) => column.hasDecimals && isNumeric(column));
    this.mark ??= (shown.find(({ mark }) => mark === this.usualMark) ?? shown[0])?.mark;
  }

  rewrite(batch: FileRecord[]): FileRecord[] {
    const { decimal } = this.reading;
    this.eachCell(batch, (cell, column, name, { line, data }) => {
      if (cell.endsWith('%') && column.others < Infinity && !column.remarked.has('%') && PERCENTAGE.test(cell)) {
        column.remarked.add('%');
        const message = `In the column ${quote(name)}, ${quote(cell)} stays text, since it may stand for a fraction or for hundredths. Save the column as plain numbers.`;
        this.reading.onRemark({ file: this.reading.file, line, message });
      }
      if (!isNumeric(column) || INTEGER.test(cell)) return;
      const spellings = spell(cell);
      const mark = decimal ?? column.mark ?? this.mark ?? 'point';
      const number = spellings[mark] ?? (decimal ? undefined : (spellings.point ?? spellings.comma));
      if (number === cell) return;
      if (number !== undefined) (data as Record<string, string>)[name] = number;
      const kind = number === undefined ? 'text' : 'number';
      if (column.remarked.has(kind)) return;
      column.remarked.add(kind);
      const fate = number === undefined ? 'is no number, so it stays text' : `is read as ${number}`;
      const message = `In the column ${quote(name)}, ${quote(cell)} ${fate}, and likewise below.`;
      this.reading.onRemark({ file: this.reading.file, line, message });
    });
    return batch;
  }

  private eachCell(
    batch: FileRecord[],
    visit: (cell: string, column: Column, name: string, record: FileRecord) => void,
  ): void {
    for (const record of batch) {
      const cells = record.data as Record<string, string>;
      for (const name in cells) if (cells[name]) visit(cells[name], this.column(name), name, record);
    }
  }

  private column(name: string): Column {
    let column = this.columns.get(name);
    if (!column) {
      const { textColumns } = this.reading;
      const others = textColumns === 'all' || textColumns?.includes(name.toLowerCase()) ? Infinity : 0;
      this.columns.set(name, (column = { numbers: 0, others, remarked: new Set() }));
    }
    return column;
  }
}

function isNumeric({ numbers, others }: Column): boolean {
  return numbers > others;
}

/**
 * Rewrites a table's numbers, such as `1.234,5` or `(12)`, as programs write them. They stay text.
 * @param usualMark The mark to assume for `1.234` when nothing in the file says otherwise.
 */
export async function* readNumbers(
  records: Batches<FileRecord>,
  reading: Reading,
  usualMark?: 'point',
): AsyncGenerator<FileRecord[]> {
  const reader = new NumberReader(reading, usualMark);
  for await (const batch of settle(records, reader)) yield reader.rewrite(batch);
}
