/** What the broker that a client is at asks of the one that has its hold. The two may be the same. */
import { InputError, z, type MessageFields } from '../../../sdk/internal.ts';

export const SUBJECT = 'mobility';

export const Follow = z
  .array(z.strictObject({ topic: z.string(), when: z.string().optional() }))
  .min(1)
  .max(100);
export type Follow = z.output<typeof Follow>;

export const Request = z.object({
  verb: z.enum(['in', 'next', 'out', 'end']),
  ticket: z.string().max(256),
  /** Who has signed in at the broker that asks. */
  user: z.string(),
  visit: z.int().optional(),
  after: z.int().min(0).optional(),
});
export type Request = z.output<typeof Request>;

export interface Answer extends MessageFields {
  events?: (MessageFields & { topic: string })[];
}

export function read<Shape extends z.ZodType>(shape: Shape, value: unknown, what: string): z.output<Shape> {
  const { data, error } = shape.safeParse(value);
  if (error) throw new InputError(`${what} is wrong: ${z.prettifyError(error)}`);
  return data;
}

/** A ticket begins with the id of the broker that gave it. */
export function homeOf(ticket: string): string {
  const home = /^(\w{1,64})\.[\w-]{1,128}$/.exec(ticket)?.[1];
  if (home) return home;
  throw new InputError('That is no ticket. Give the one that move-start answered with.');
}
