import { z } from 'zod';
import type { Role } from './values.ts';

/** How a call looks over HTTP. Its input is the path's `{parameters}`, the query, and the JSON body, merged. */
export interface HttpRoute {
  method: 'GET' | 'PUT' | 'POST' | 'DELETE';
  path: string;
  /** The request's body is not JSON, but the text of this input field. */
  textBody?: string;
  /**
   * The request's body is a file, whose bytes go into this input field as base64.
   * With `textBody` too, a body whose `charset` is not UTF-8 is text.
   */
  bytesBody?: string;
  /** The answer is not JSON, but the text of this output field. */
  textAnswer?: { field: string; contentType: string };
  /** The status is 201 in place of 200 when this output field is true. */
  createdWhen?: string;
}

/**
 * The topics that a call touches. With `none` its handler gets no rights at all. With `readable` it gets the caller's, and
 * answers only from what those allow. `all` is for those who may read every topic. A record is `readable`, and also says
 * what each of these inputs names, such as a `subscription`. The gate first runs the guards of that name.
 */
export type Touches = 'none' | 'readable' | 'all' | Readonly<Record<string, string>>;

export interface CallSpec {
  summary: string;
  /** The least role that may call it. */
  role: Role;
  topics: Touches;
  /** It changes the broker, so it goes into the audit log, and is answered only once the change is on disk. */
  changes?: true;
  /** It is made even while the disk is full, which it may relieve, and is saved once it can be. */
  urgent?: true;
  /** It may remove or replace a secret, of which no copy may stay in the data folder. */
  wipes?: true;
  /** Inputs that may hold secrets. The audit log gets only the names of what is in them. */
  unlogged?: readonly string[];
  http: HttpRoute;
  input: z.ZodObject;
  /** For a stream, the shape of each item. Over HTTP the items are server-sent events, with their own `id`. */
  output: z.ZodType;
}

export const nothing = z.strictObject({});
export const byId = z.strictObject({ id: z.string() });
export const limit = (usual: number, most: number): z.ZodDefault<z.ZodInt> => z.int().min(1).max(most).default(usual);

export interface Page<Item> {
  items: Item[];
  next?: string | undefined;
  total?: number | undefined;
}
