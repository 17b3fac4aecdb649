/** Rotas, and the calls about them. */
import { z } from 'zod';
import { time } from '../../../../engine/contracts/shape-parts.ts';
import type { CallSpec } from '../../../../sdk/api/call-spec.ts';
import { Recipient, conditional, revised } from '../../../../sdk/api/index.ts';
import { inBusiness, pageOf, paged } from './paging.ts';

const Override = z.strictObject({
  recipient: z.string(),
  from: z.string().describe("A time. Without an offset, in the rota's zone"),
  until: z.string(),
});

export const RotaSettings = z.object({
  title: Recipient.shape.name,
  members: z
    .array(z.string().nullable())
    .max(100)
    .describe('The ids of recipients, in the order of their turns. The turn of a null goes to the next'),
  start: z.string().describe('When the first turn begins, on the clocks of the zone, such as 2026-01-05T09:00'),
  every: z.string().describe('How long a turn is on those clocks, such as 12h or 7d'),
  zone: Recipient.shape.zone.unwrap(),
  overrides: z.array(Override).max(200).describe('Who stands in, and when. Where two overlap, the later in the list'),
});
export type RotaSettings = z.output<typeof RotaSettings>;

export const Shift = z.object({ recipient: z.string(), from: time, until: time, override: z.boolean() });
export type Shift = z.output<typeof Shift>;

export const RotaInfo = RotaSettings.extend({
  name: z.string(),
  onCall: z.string().nullable().describe('Who is, now'),
  shifts: z.array(Shift).describe('The present one, and the next few'),
  ...revised,
});
export type RotaInfo = z.output<typeof RotaInfo>;

const byRota = inBusiness.extend({ name: z.string() });

export const ROTA_CALLS = {
  'rotas.list': {
    summary: 'Rotas, by name, each with who is on call now',
    role: 'operator',
    topics: 'none',
    http: { method: 'GET', path: '/api/rotas' },
    input: paged,
    output: pageOf(RotaInfo),
  },
  'rotas.get': {
    summary: 'One rota, with who is on call now',
    role: 'operator',
    topics: 'none',
    http: { method: 'GET', path: '/api/rotas/{name}' },
    input: byRota,
    output: RotaInfo,
  },
  'rotas.put': {
    summary: 'Creates or changes a rota. What is left out stays as it is',
    role: 'analyst',
    topics: { name: 'rota' },
    changes: true,
    http: { method: 'PUT', path: '/api/rotas/{name}', createdWhen: 'created' },
    input: byRota.extend({ ...RotaSettings.partial().shape, ...conditional }),
    output: RotaInfo.extend({ created: z.boolean() }),
  },
  'rotas.delete': {
    summary: 'Removes a rota. Its members stay recipients',
    role: 'analyst',
    topics: { name: 'rota' },
    changes: true,
    http: { method: 'DELETE', path: '/api/rotas/{name}' },
    input: byRota.extend(conditional),
    output: z.object({ name: z.string() }),
  },
  'rotas.link': {
    summary: "A signed link to a rota's iCalendar feed. With `revoke`, the earlier ones stop working",
    role: 'analyst',
    topics: { name: 'rota' },
    changes: true,
    http: { method: 'POST', path: '/api/rotas/{name}/link' },
    input: byRota.extend({ revoke: z.boolean().default(false) }),
    output: z.object({ url: z.string() }),
  },
} as const satisfies Record<string, CallSpec>;
