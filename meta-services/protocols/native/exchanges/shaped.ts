import { InputError, z } from '../../../../sdk/internal.ts';

/** For the inside of a list or a hashtable, which a description does not reach. */
export function shaped<T>(shape: z.ZodType<T>, field: string, value: unknown): T {
  const { data, error } = shape.safeParse(value);
  if (error) throw new InputError(`The field ${field} is wrong: ${z.prettifyError(error)}`);
  return data;
}
