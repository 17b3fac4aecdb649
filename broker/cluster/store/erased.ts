/** What was erased from a store stays in NATS until that has a new image. */
import type { Batch } from '../../kernel/store/batch.ts';

const MAX_IMAGE_AGE = 3_600_000;
/** So that a run of erasures takes one image. */
const LEASES_APART = 4;
/** In bytes a millisecond. A large store is not copied over and over. */
const IMAGE_RATE = 1000;

export const erases = ({ writes }: Batch): boolean => writes.some(([kind]) => kind === 'wipe');

/** In milliseconds. */
export const maxAgeOfImage = (isErased: boolean, bytes: number, lease: number): number =>
  Math.min(MAX_IMAGE_AGE, isErased ? Math.max(LEASES_APART * lease, bytes / IMAGE_RATE) : Infinity);
