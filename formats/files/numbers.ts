import { quote } from '../../engine/contracts/index.ts';
import { advise } from './advice.ts';
import type { DecimalMark } from './choices.ts';
import type { Batches, FileRecord, Reading, Remark } from './record.ts';
import { settle, type Question } from './settle.ts';
import { COUNT, convert, unitNamed, type Unit } from './units.ts';

const MAX_NUMBER_LENGTH = 48;
/** With so many more words than numbers, a column is text, and its cells need no closer look. */
const MANY = 1000;
const INTEGER = /^-?\d+$/;
/** The usual case. Three decimals are not among it, since they could be thousands. */
const PLAIN_DECIMAL = /^-?\d+\.(?:\d\d?|\d{4,})$/;
const MAY_BE_NUMBER = /^[-+−–(（－]?[.,]?[\d０-９][\d０-９.,．，'’\seE+)）-]*$/;
const CURRENCY = /(?<=^[-−(]?)\p{Sc}\s?|\s?\p{Sc}(?=\)?$)/u;
const MEASURE = /^([-+−]?[.,]?\d(?:[\d.,'’\s]*\d)?)(\s?)([^\d\s.,:/-]\S{0,7}|° [CF])$/;
/** How programs write that there is no reading. It says nothing of what a column holds. */
const NO_READING = /^(?:-+|—|\?|n\/?a|#n\/a|nan|null|none|undefined|unknown|unavailable)$/i;
const DOTTED_DATE = /^\d\d\.\d\d\.\d\d(?:\d\d)?(?: |$)/;
const IP_ADDRESS = /^(?:[12]?\d?\d\.){3}[12]?\d?\d$/;
const SPELLINGS: Record<DecimalMark, RegExp> = {
  // In India, groups have two digits but for the last.
  point: /^([-+]?)(\d*|[1-9]\d{0,2}(?:[,'’_]\d{3})+|[1-9]\d?(?:,\d\d)+,\d{3})(?:\.(\d+))?(e[-+]?\d+)?$/i,
  comma: /^([-+]?)(\d*|[1-9]\d{0,2}(?:[.'’_]\d{3})+)(?:,(\d+))?(e[-+]?\d+)?$/i,
};

/** A cell as a program would write it, under each decimal mark that makes it a number. */
type Spellings = Partial<Record<DecimalMark, string>>;

/** Most text is a word, and no number begins with anything between the digits and the end of ASCII. */
function isWord(cell: string): boolean {
  const first = cell.charCodeAt(0);
  return first > 0x39 && first < 0x80;
}

function spell(cell: string): Spellings {
  if (isWord(cell)) return {};
  if (INTEGER.test(cell)) return { point: cell, comma: cell };
  if (PLAIN_DECIMAL.test(cell)) return { point: cell };
  if (cell.length > MAX_NUMBER_LENGTH) return {};
  if (!MAY_BE_NUMBER.test(cell)) return CURRENCY.test(cell) ? spell(cell.replace(CURRENCY, '')) : {};
  if (IP_ADDRESS.test(cell)) return {};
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

/**
 * Text that stands alone, as a program would write the number: `80,5` is `80.5`, and `1.234` stays as it is. Undefined
 * if it is no number, or may be either of two, as `1,234` may.
 */
export function plainNumber(text: string): string | undefined {
  const cell = text.trim();
  const { point, comma } = spell(cell);
  return point === cell || point === comma || comma === undefined ? point : point === undefined ? comma : undefined;
}

interface Measure {
  number: string;
  unit: Unit;
  /** `12 V` and `3.3V` are measures. `12A` may be a seat, and is one only among others that are. */
  isSure: boolean;
}

function measureIn(cell: string): Measure | undefined {
  if (isWord(cell) || cell.length > MAX_NUMBER_LENGTH) return undefined;
  const [, number, space, symbol] = MEASURE.exec(cell) ?? [];
  const unit = symbol === undefined ? undefined : unitNamed(symbol);
  return unit && { number: number!, unit, isSure: !!space || !/^[a-z]$/i.test(symbol!) || /[.,]/.test(number!) };
}

/** Each number that text which stands alone may mean. */
export function readingsOf(cell: string): { number: string; unit: Unit | undefined }[] {
  const measure = measureIn(cell);
  const { point, comma } = spell(measure?.isSure ? measure.number : cell);
  return [...new Set([point, comma])].flatMap((number) => (number ? { number, unit: measure?.unit } : []));
}

const ONE: Unit = { symbol: '', quantity: COUNT, scale: 1, shift: 0 };

interface Column {
  numbers: number;
  others: number;
  mark?: DecimalMark;
  /** It showed its mark, and so speaks for the file. `1.234.567` does not: it may be a version or an account. */
  hasDecimals?: boolean;
  /** The first cell that needs the mark to be known. */
  doubt?: Remark;
  /** For each quantity, the unit that all its cells are turned into. */
  units: Map<string, Unit>;
  /** Whether a number stood with no unit. Only then is `K` a thousand, and no temperature. */
  hasCounts: boolean;
  remarked: Set<string>;
}

/** The measure in a cell, if its column bears that out. */
function measureOf(cell: string, { units, hasCounts }: Column): Measure | undefined {
  const measure = measureIn(cell);
  if (!measure) return undefined;
  if (measure.unit.symbol === 'm' && units.has('time')) return { ...measure, unit: unitNamed('min')! };
  if (measure.unit.symbol === 'K') return hasCounts ? measure : undefined;
  const { quantity } = measure.unit;
  return measure.isSure || (quantity !== COUNT && units.has(quantity)) ? measure : undefined;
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

  get doubt(): Remark | undefined {
    if (this.mark ?? this.reading.decimal) return undefined;
    return [...this.columns.values()].find((column) => column.doubt && !column.mark && isNumeric(column))?.doubt;
  }

  hear(batch: FileRecord[]): void {
    const unsure: [string, Column][] = [];
    this.eachCell(batch, (cell, column, _name, { line, data }) => {
      let { point, comma } = spell(cell);
      if (point !== undefined || comma !== undefined) column.hasCounts = true;
      else {
        const measure = measureIn(cell);
        if (!measure)
          return void ((column.others <= column.numbers + MANY && NO_READING.test(cell)) || column.others++);
        const { number, unit, isSure } = measure;
        if (!isSure || unit.symbol === 'K') return void unsure.push([cell, column]);
        ({ point, comma } = spell((cell = number)));
        // Zero is written in any unit.
        if (!column.units.has(unit.quantity) && /[1-9]/.test(number)) column.units.set(unit.quantity, unit);
      }
      column.numbers++;
      if (point === undefined || comma === undefined) {
        column.mark ??= point === undefined ? 'comma' : 'point';
        column.hasDecimals ||= (point ?? comma)!.includes('.');
      } else if (point !== comma && !(this.usualMark && point === cell)) {
        // Nobody who writes dates with points puts commas between thousands.
        if (
          !column.doubt &&
          cell.includes(',') &&
          Object.values(data!).some((other) => DOTTED_DATE.test(other as string))
        )
          column.mark ??= 'comma';
        column.doubt ??= {
          file: this.reading.file,
          line,
          ...advise(`${quote(cell)} may be ${point} or ${comma}, and no other number settles it.`, {
            choice: 'decimal',
            answers: ['point', 'comma'],
          }),
        };
      }
    });
    for (const [cell, column] of unsure) column[measureOf(cell, column) ? 'numbers' : 'others']++;
    const shown = [...this.columns.values()].filter((column) => column.hasDecimals && isNumeric(column));
    this.mark ??= (shown.find(({ mark }) => mark === this.usualMark) ?? shown[0])?.mark;
  }

  rewrite(batch: FileRecord[]): FileRecord[] {
    const { decimal } = this.reading;
    this.eachCell(batch, (cell, column, name, { line, data }) => {
      if (!isNumeric(column) || INTEGER.test(cell) || (!decimal && PLAIN_DECIMAL.test(cell))) return;
      const measure = measureOf(cell, column);
      const spellings = spell(measure?.number ?? cell);
      const mark = decimal ?? column.mark ?? this.mark ?? 'point';
      let number = spellings[mark] ?? (decimal ? undefined : (spellings.point ?? spellings.comma));
      if (number === cell) return;
      const unit = measure && (column.units.get(measure.unit.quantity) ?? measure.unit);
      if (number !== undefined)
        (data as Record<string, string>)[name] = number = unit ? convert(number, measure.unit, unit) : number;
      const kind = number === undefined ? 'text' : (measure?.unit.symbol ?? 'number');
      if (column.remarked.has(kind)) return;
      column.remarked.add(kind);
      const scale = unit?.symbol ? `, in ${unit.symbol}` : '';
      const fate = number === undefined ? 'is no number, so it stays text' : `is read as ${number}${scale}`;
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
      const units = this.reading.units?.get(name) ?? unitsIn(name);
      this.reading.units?.set(name, units);
      this.columns.set(name, (column = { numbers: 0, others, units, hasCounts: false, remarked: new Set() }));
    }
    return column;
  }
}

/** A name such as `latency (ms)` chooses its column's unit. */
function unitsIn(name: string): Map<string, Unit> {
  const named = unitNamed(/[([]([^([]+)[)\]]$/.exec(name)?.[1] ?? '');
  return new Map([...(named ? [named] : []), ONE].map((unit) => [unit.quantity, unit]));
}

function isNumeric({ numbers, others }: Column): boolean {
  return numbers > others;
}

/**
 * Rewrites a table's numbers, such as `1.234,5`, `(12)` or `21.5 °C`, as programs write them. They stay text.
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
