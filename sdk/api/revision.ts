/** How a caller makes sure that its save or delete destroys nobody else's change. */
import { z } from 'zod';
import type { CallSpec } from './call-spec.ts';

/** Stands for one state of a stored thing. A subscription's is a number, and any other's is text. */
export type Revision = string | number;

/** The revision that a thing must still have. `null` says that it must not exist, and `*` only that it must. */
export type Precondition = Revision | null;

export const ANY_REVISION = '*';

/** For the output of a call that gives a stored thing. */
export const revised = { revision: z.string().describe('Differs once it has changed. Give it as `ifRevision`') };
export type Revised<Thing> = Thing & { revision: string };

/** For the input of a call that replaces or deletes one. */
export const conditional = {
  ifRevision: z
    .union([z.string().max(200), z.int(), z.null()])
    .optional()
    .describe('Changes nothing unless it still has this revision. With null it must not exist, and with * it must'),
};

export const isConditional = ({ input }: Pick<CallSpec, 'input'>): boolean => 'ifRevision' in input.shape;
