/** Revisions as HTTP spells them: `ETag`, `If-Match` and `If-None-Match`. */
import type { IncomingHttpHeaders } from 'node:http';
import {
  ANY_REVISION,
  InputError,
  isConditional,
  z,
  type CallSpec,
  type Precondition,
  type Revision,
} from '../../../sdk/internal.ts';

/** A proxy that compresses an answer marks its tag as weak, and a shell eats quotes. It is the same revision. */
const TAG = /^(?:W\/)?("?)([\w-]+)\1$/;

export const hasTag = ({ output }: CallSpec): boolean => output instanceof z.ZodObject && 'revision' in output.shape;

export const tagOf = (revision: Revision): string => `"${revision}"`;

export function readPrecondition(headers: IncomingHttpHeaders, spec: CallSpec): Precondition | undefined {
  const { 'if-match': match, 'if-none-match': noneMatch } = headers;
  if (!spec.changes || (match === undefined && noneMatch === undefined)) return undefined;
  // Whoever sends one relies on it, so it is never passed over.
  if (!isConditional(spec)) throw new InputError('This route takes no If-Match or If-None-Match. Leave it out.');
  if (match === undefined) {
    if (noneMatch === '*') return null;
    throw new InputError(
      'If-None-Match can only be *, which says that it must not exist. Give a revision as If-Match.',
    );
  }
  if (noneMatch !== undefined) throw new InputError('Give one of If-Match and If-None-Match, not both.');
  const revision = match === '*' ? ANY_REVISION : TAG.exec(match)?.[2];
  if (revision === undefined) throw new InputError('If-Match must be one ETag, as it was given out, or *.');
  return revision;
}
