/** What a user can say about a file. Apart from the readers, so that listing these loads none of them. */
export const FORMATS = ['csv', 'json', 'jsonl', 'xlsx', 'xml'] as const;
export type Format = (typeof FORMATS)[number];

export const DECIMAL_MARKS = ['point', 'comma'] as const;
export type DecimalMark = (typeof DECIMAL_MARKS)[number];

export const DATE_ORDERS = ['dmy', 'mdy', 'ymd'] as const;
export type DateOrder = (typeof DATE_ORDERS)[number];
