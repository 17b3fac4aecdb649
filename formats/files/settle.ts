import { ReadError } from './advice.ts';
import type { Batches, FileRecord, Remark } from './record.ts';
import { MEMORY_LIMIT, Spill, weigh, type Frame } from './spill.ts';

/** Something about a file that only its records can answer, such as whether the day or the month comes first. */
export interface Question {
  hear(batch: FileRecord[]): void;
  /** While a record that was heard could be read in two ways: what to refuse it with if nothing settles it. */
  readonly doubt: Remark | undefined;
  /** No more records will come, so whatever is usual may now settle it. */
  conclude?(): void;
}

/** Holds records back for as long as there is doubt. It reads only once, so a pipe works as well as a file. */
export async function* settle(
  batches: Batches<FileRecord>,
  question: Question,
  memoryLimit = MEMORY_LIMIT,
): AsyncGenerator<FileRecord[]> {
  const spill = new Spill<FileRecord>();
  const held: (FileRecord[] | Frame)[] = [];
  let weight = 0;
  try {
    for await (const batch of batches) {
      question.hear(batch);
      if (question.doubt === undefined) {
        for (const earlier of held.splice(0)) yield Array.isArray(earlier) ? earlier : spill.read(earlier);
        yield batch;
      } else {
        for (const record of batch) weight += weigh(record);
        held.push(weight > memoryLimit ? spill.write(batch) : batch);
      }
    }
    question.conclude?.();
    if (question.doubt !== undefined) throw new ReadError(question.doubt);
    for (const earlier of held) yield Array.isArray(earlier) ? earlier : spill.read(earlier);
  } finally {
    spill.close();
  }
}
