import { randomUUID } from 'node:crypto';
import { closeSync, openSync, readSync, unlinkSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { deserialize, serialize } from 'node:v8';
import { UnavailableError } from '../../engine/contracts/index.ts';
import { systemReason } from './bytes.ts';

/** What an object costs beyond its text, in the same rough unit as a record's `size`. */
const OVERHEAD = 200;

/** The total weight that one step keeps in memory. */
export const MEMORY_LIMIT = 32 * 2 ** 20;

export function weigh({ size }: { size: number }): number {
  return size + OVERHEAD;
}

/** Where a batch lies in a {@link Spill}. */
export interface Frame {
  offset: number;
  length: number;
}

/** Batches put aside in a temporary file. The file has no name once it is open, so even a crash leaves nothing. */
export class Spill<Item> {
  private descriptor: number | undefined;
  private end = 0;

  write(batch: Item[]): Frame {
    const bytes = serialize(batch);
    try {
      writeFileSync((this.descriptor ??= openNameless()), bytes);
    } catch (error) {
      throw new UnavailableError(
        `A large file needs temporary space, and ${tmpdir()} cannot be written: ${systemReason(error)}. Set TMPDIR to another folder.`,
      );
    }
    this.end += bytes.length;
    return { offset: this.end - bytes.length, length: bytes.length };
  }

  read({ offset, length }: Frame): Item[] {
    const bytes = Buffer.allocUnsafe(length);
    readSync(this.descriptor!, bytes, 0, length, offset);
    return deserialize(bytes) as Item[];
  }

  close(): void {
    if (this.descriptor !== undefined) closeSync(this.descriptor);
    this.descriptor = undefined;
  }
}

function openNameless(): number {
  const path = join(tmpdir(), `tocsin-${randomUUID()}`);
  const descriptor = openSync(path, 'wx+', 0o600);
  unlinkSync(path);
  return descriptor;
}
