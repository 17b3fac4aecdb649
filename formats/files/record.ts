import type { Data } from '../../engine/contracts/index.ts';
import type { Advice, DecimalMark, Format } from './choices.ts';
import type { Unit } from './units.ts';

/** In characters. It is also the most that a broker takes in one request. */
export const MAX_RECORD_SIZE = 16 * 2 ** 20;

/** A CSV row, a JSON line, an item of an array or a typed XML record. */
export interface FileRecord {
  line: number;
  data: Data;
  /** It came from a table, so every field is text. */
  untyped: boolean;
  /** About how many characters it took, so that whoever holds many can bound their memory. */
  size: number;
  /** Which of a file's tables it is in, if not the first. */
  table?: number;
  /** What its file says, outside the records, of the zone of their times. */
  zone?: string;
  /** The JSON that it was read from, while the records inside it may still need their lines. */
  text?: string;
  /** Set if its `data` has only the fields that are wanted, and its `text` all of them. Records with the same have the same. */
  layout?: object | undefined;
  /** What a typed record, or a line of `tocsin tail`, says of its event, apart from its data. */
  own?: {
    id?: string;
    topic: string;
    time: number | undefined;
    priority: number | undefined;
    headers: Record<string, Data>;
  };
}

/** Records go from step to step in batches: a promise for each one would cost more than reading it. */
export type Batches<Item> = AsyncIterable<Item[]>;

export interface Message {
  message: string;
  /** If it ends in advice: its two parts, from which `advice.ts` words it for each kind of user. */
  cause?: { lead: string; advice: Advice };
}

/** Something that a reader assumed, or left out. What stops it altogether is thrown as an `InputError`. */
export interface Remark extends Message {
  file: string;
  line?: number;
  /** A record could not be read, and is left out. */
  bad?: boolean;
}

/** What is not given is worked out from the file. */
export interface ReadOptions {
  format?: Format;
  encoding?: string;
  delimiter?: string;
  decimal?: DecimalMark;
  sheet?: string;
  /** The line that holds a table's column names. */
  headerLine?: number;
  /** What the file is read for. Records inside a JSON object are looked for only if this says what they are like. */
  purpose?: 'backtest' | 'publish' | 'rows';
  /** The field that holds the time. */
  time?: string;
  /** Names, in lower case, by which a header can be told from a title. */
  knownColumns?: readonly string[];
  /** Columns, in lower case, that hold no numbers, whatever they look like. */
  textColumns?: readonly string[] | 'all';
  /** The units that each column is read in, by quantity. Files that share this come out on one scale. */
  units?: Map<string, Map<string, Unit>>;
  /** The most that gzip data, and a workbook, may unpack to. */
  maxUnpacked?: { gzip: number; workbook: number };
  /** Two later steps fill this in. Once both have, JSON lines are read for the wanted fields alone. */
  skimming?: { linesAreRecords?: boolean; isWanted?: ((name: string) => boolean) | undefined };
  onRemark(remark: Remark): void;
  /** Told a table's column names, in their order, even if it has no rows. */
  onColumns?: (names: readonly string[]) => void;
  /** Called with each further count of bytes read, as they are on disk. */
  onProgress?: (bytes: number) => void;
}

/** One file being read: what every step needs. */
export interface Reading extends ReadOptions {
  /** As messages name it. */
  file: string;
}

export const holdsEvents = ({ purpose }: ReadOptions): boolean => purpose === 'backtest' || purpose === 'publish';

export function formatRemark({ file, line, message }: Remark): string {
  return `${file}${line === undefined ? '' : `:${line}`}: ${message}`;
}

export function countLineEnds(text: string, from = 0, to = text.length): number {
  const part = text.slice(from, to);
  let count = 0;
  for (let at = part.indexOf('\n'); at >= 0; at = part.indexOf('\n', at + 1)) count++;
  return count;
}
