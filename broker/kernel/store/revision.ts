/** Revisions of stored things, and the one check of a caller's precondition. */
import { ANY_REVISION, PreconditionError, quote, type Precondition, type Revision } from '../../../sdk/internal.ts';
import { digestOf } from '../../../sdk/node/digest.ts';

/** The order in which an object got its properties is no part of its content. */
function inOrder(value: unknown): unknown {
  if (typeof value === 'bigint') return String(value);
  if (typeof value !== 'object' || value === null) return value;
  if (Array.isArray(value)) return value.map(inOrder);
  const entries = Object.entries(value).sort(([a], [b]) => (a < b ? -1 : 1));
  return Object.fromEntries(entries.map(([name, inner]) => [name, inOrder(inner)]));
}

/** It comes from the content alone, so it needs no storing, and is the same after a restart and on every node. */
export const revisionOf = (content: unknown): string => digestOf(JSON.stringify(inOrder(content)));

/**
 * Throws unless the thing is as the caller expects. `present` gives its revision, or nothing if it does not exist.
 * The write must follow in the same turn, with no `await` between.
 */
export function refuseIfStale(
  noun: string,
  name: string,
  expected: Precondition | undefined,
  present: () => Revision | undefined,
): void {
  if (expected === undefined) return;
  const revision = present() ?? null;
  const refuse = (detail: string): never => {
    throw new PreconditionError(detail, { revision });
  };
  const what = `The ${noun} ${quote(name)}`;
  if (expected === null) {
    if (revision !== null) refuse(`${what} exists already. Change that one, or give another name.`);
  } else if (revision === null) refuse(`${what} is not there. Someone may have deleted it since you read it.`);
  // Over HTTP a number arrives as text.
  else if (expected !== ANY_REVISION && String(expected) !== String(revision))
    refuse(`${what} has been changed since you read it. Read it again, and then make your change.`);
}
