/** Reads files as people save them. Nothing here prints: what a reader assumes or leaves out goes to `onRemark`. */
export { STDIN, fileName, readAll, systemReason } from './bytes.ts';
export { isEncoding } from './encoding.ts';
export { readEvents, type EventOptions, type FileEvent } from './events.ts';
export { fieldsRead } from './fields-read.ts';
export { Hints } from './hints.ts';
export { readLookupTable } from './lookup-table.ts';
export type { TimedEvent } from './parcel.ts';
export { MAX_RECORD_SIZE, formatRemark, type FileRecord, type ReadOptions, type Remark } from './record.ts';
export { readRecords } from './records.ts';
export { TimeSorter } from './sort.ts';
export { readDocumentFile } from './text.ts';
export { readOneTime, type TimeOptions } from './times.ts';
