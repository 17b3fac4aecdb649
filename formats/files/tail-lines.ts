import { isRecord, type Data } from '../../engine/contracts/index.ts';
import type { Batches, FileRecord } from './record.ts';

/** The names of a line that `tocsin tail` prints, in their order. */
const NAMES = /^id topic source time (?:headers )?(?:data(?: untyped)?|body bodyEncoding)$/;

export const isTailLine = (line: Data): line is Record<string, Data> =>
  isRecord(line) && typeof line.source === 'string' && NAMES.test(Object.keys(line).join(' '));

function opened(record: FileRecord): FileRecord {
  const { data: line } = record;
  if (record.layout || !isTailLine(line)) return record;
  const { id, topic, headers = {}, data = {} } = line;
  const time = typeof line.time === 'string' && line.time.endsWith('Z') ? Date.parse(line.time) : NaN;
  if (typeof id !== 'string' || typeof topic !== 'string' || Number.isNaN(time) || !isRecord(headers)) return record;
  const own = { id, topic, time, priority: undefined, headers };
  return { ...record, data: isRecord(data) ? data : { value: data }, untyped: line.untyped === true, own };
}

/** Makes each line of `tocsin tail` the event that it tells of, so that a pattern reads its fields as it does live. */
export async function* openTailLines(batches: Batches<FileRecord>): AsyncGenerator<FileRecord[]> {
  for await (const batch of batches) yield batch.map(opened);
}
