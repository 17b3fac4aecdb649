/** What the shapes are made of. A shape is a type for callers and a schema for the OpenAPI document. */
import { z } from 'zod';
import type { Data } from '../language/index.ts';

export const time = z.string().describe('ISO 8601, in UTC');
export const count = z.number();
export const node = z.string().optional().describe('In a cluster: the name of the node that it is at');
export const data = z.unknown() as z.ZodType<Data>;
