/** What a user can say about a file. Apart from the readers, so that listing these loads none of them. */
export const FORMATS = ['csv', 'json', 'jsonl', 'xlsx', 'xml'] as const;
export type Format = (typeof FORMATS)[number];

export const DECIMAL_MARKS = ['point', 'comma'] as const;
export type DecimalMark = (typeof DECIMAL_MARKS)[number];

export const DATE_ORDERS = ['dmy', 'mdy', 'ymd'] as const;
export type DateOrder = (typeof DATE_ORDERS)[number];

export const LOG_PRESETS = ['syslog', 'rfc3164', 'rfc5424', 'common', 'combined', 'json'] as const;
export type LogPreset = (typeof LOG_PRESETS)[number];

/** How to read a log. */
export interface LogOptions {
  preset?: LogPreset;
  /** A regular expression with named groups. */
  pattern?: string;
  /** Of the first line, where times have none. */
  year?: number;
}

/** Of a file that comes whole in one call. */
export const MAX_FILE_BYTES = 32 * 2 ** 20;

export type Choice =
  | 'topic'
  | 'time'
  | 'dateOrder'
  | 'timeFormat'
  | 'decimal'
  | 'encoding'
  | 'headerLine'
  | 'sheet'
  | 'year'
  | 'date'
  | 'pattern';

/** The choice that would settle what a reader says, or the preset that it chose by itself. */
export type Advice =
  | {
      choice: Choice;
      /** The values that would do, if they are few. */
      answers?: string[];
      /** Otherwise what its value is: "the day of the first". */
      value?: string;
      /** Or what it must be like: "that it does". */
      qualifier?: string;
      /** It has been made, and badly. */
      isAnother?: boolean;
    }
  | { preset: LogPreset };

/** A choice that would get a reader past where it stopped. */
export interface FileQuestion {
  text: string;
  choice: Choice;
  answers: string[];
}
