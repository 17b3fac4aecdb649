/** The calls about `<publish>` and `<call>`, and the endpoints of the latter. */
import { z } from 'zod';
import { ACTION_MOMENTS } from '../../../../engine/language/index.ts';
import { limit, nothing, type CallSpec } from '../../../../sdk/api/call-spec.ts';

const time = z.string().describe('ISO 8601');
const byName = z.strictObject({ name: z.string() });

export const ACTION_STATES = ['waiting', 'done', 'failed', 'cut'] as const;

export const EndpointInfo = z.object({
  name: z.string(),
  url: z.string().describe('A placeholder, if it holds a password or a query'),
  headers: z.record(z.string(), z.string()).describe('Each value is a placeholder, which may be sent back to keep it'),
});
export type EndpointInfo = z.output<typeof EndpointInfo>;

export const ActionWords = z.object({
  on: z.enum(ACTION_MOMENTS),
  publish: z.string().optional().describe('The topic'),
  call: z.string().optional().describe("The endpoint's name"),
  method: z.string().optional(),
  path: z.string().optional(),
  body: z.string(),
});
export type ActionWords = z.output<typeof ActionWords>;

export const ActionInfo = ActionWords.extend({
  id: z.string(),
  subscription: z.string(),
  key: z.string().nullable(),
  time,
  state: z.enum(ACTION_STATES).describe('`cut` is for one that was part of a loop'),
  tries: z.number(),
  answer: z.string().optional().describe('That of the last try, or why there was none'),
  due: time.optional().describe('When it is tried again'),
});
export type ActionInfo = z.output<typeof ActionInfo>;

export const ACTION_CALLS = {
  'actions.list': {
    summary: 'The log of actions, newest first',
    role: 'operator',
    topics: 'readable',
    http: { method: 'GET', path: '/api/actions' },
    input: z.strictObject({
      subscription: z.string().optional(),
      state: z.enum(ACTION_STATES).optional(),
      after: z
        .string()
        .regex(/^\d{1,15}$/)
        .optional()
        .describe('The `next` of the page before'),
      limit: limit(100, 1000),
    }),
    output: z.object({ actions: z.array(ActionInfo), next: z.string().optional() }),
  },
  'actions.preview': {
    summary: "What each of a subscription's actions would send for a match that is made up. It does nothing",
    role: 'analyst',
    topics: 'none',
    http: { method: 'POST', path: '/api/actions/preview' },
    input: z.strictObject({
      text: z.string(),
      key: z.string().max(1000).default('example'),
      event: z.record(z.string(), z.unknown()).default({}).describe("The data of the match's one event"),
    }),
    output: z.array(ActionWords.extend({ error: z.string().optional() })),
  },
  'actions.endpoints': {
    summary: 'The names that a `<call>` can give',
    role: 'analyst',
    topics: 'none',
    http: { method: 'GET', path: '/api/actions/endpoints' },
    input: nothing,
    output: z.array(z.string()),
  },
  'endpoints.list': {
    summary: 'The endpoints, without their secrets',
    role: 'admin',
    topics: 'none',
    http: { method: 'GET', path: '/api/endpoints' },
    input: nothing,
    output: z.array(EndpointInfo),
  },
  'endpoints.put': {
    summary: 'Stores the address and the secret headers that a `<call>` uses',
    role: 'admin',
    topics: 'none',
    changes: true,
    wipes: true,
    unlogged: ['url', 'headers'],
    http: { method: 'PUT', path: '/api/endpoints/{name}' },
    input: byName.extend({
      url: z.string().max(4096),
      headers: z.record(z.string().max(200), z.string().max(8192)).default({}),
    }),
    output: EndpointInfo,
  },
  'endpoints.delete': {
    summary: 'Removes an endpoint, unless a subscription calls it',
    role: 'admin',
    topics: 'none',
    changes: true,
    wipes: true,
    http: { method: 'DELETE', path: '/api/endpoints/{name}' },
    input: byName,
    output: byName,
  },
} as const satisfies Record<string, CallSpec>;
