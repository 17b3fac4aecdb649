/** The calls about hooks: the addresses to which other systems send their webhooks. */
import { z } from 'zod';
import { nothing, type CallSpec } from '../../../sdk/api/call-spec.ts';

export const HOOK_KINDS = ['plain', 'github', 'stripe', 'standard', 'alertmanager', 'grafana', 'cloudevents'] as const;
export type HookKind = (typeof HOOK_KINDS)[number];

const byName = z.strictObject({ name: z.string() });
const kind = z.enum(HOOK_KINDS).describe('Who sends, which says how a delivery proves that it knows the secret');

export const HookInfo = z.object({
  name: z.string(),
  topic: z.string(),
  kind,
  secret: z.string().describe('A placeholder, but for the one answer that brings a secret which the broker has made'),
  path: z.string().describe('Where the sender posts, on the HTTP listener'),
});
export type HookInfo = z.infer<typeof HookInfo>;

const forAdmins = { role: 'admin', topics: 'all' } as const;

export const HOOK_CALLS = {
  'hooks.list': {
    summary: 'The hooks, without their secrets',
    ...forAdmins,
    http: { method: 'GET', path: '/api/hooks' },
    input: nothing,
    output: z.array(HookInfo),
  },
  'hooks.get': {
    summary: 'One hook, without its secret',
    ...forAdmins,
    http: { method: 'GET', path: '/api/hooks/{name}' },
    input: byName,
    output: HookInfo,
  },
  'hooks.put': {
    summary: 'Stores a hook. Without a secret it keeps the one that it has, or gets a new one, which is shown once',
    ...forAdmins,
    changes: true,
    wipes: true,
    unlogged: ['secret'],
    http: { method: 'PUT', path: '/api/hooks/{name}' },
    input: byName.extend({
      topic: z.string(),
      kind: kind.default('plain'),
      secret: z.string().trim().min(1).max(1024).optional(),
      path: z.string().optional().describe('Ignored, so that a hook can be sent back as it was given out'),
    }),
    output: HookInfo,
  },
  'hooks.delete': {
    summary: 'Removes a hook',
    ...forAdmins,
    changes: true,
    wipes: true,
    http: { method: 'DELETE', path: '/api/hooks/{name}' },
    input: byName,
    output: byName,
  },
  'hooks.deliver': {
    summary: "Hands a hook one request, as `POST /hooks/{name}` does. It must prove the hook's secret too",
    ...forAdmins,
    http: { method: 'POST', path: '/api/hooks/{name}/deliveries' },
    input: byName.extend({
      headers: z.record(z.string(), z.string()).describe('With names in lower case'),
      base64: z.string().describe('The body'),
    }),
    output: z.object({ published: z.number(), repeated: z.number().describe('Events that had come before') }),
  },
} as const satisfies Record<string, CallSpec>;

declare module '../../../sdk/api/calls.ts' {
  interface CallSpecs extends Specs<typeof HOOK_CALLS> {}
}
