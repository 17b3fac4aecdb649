/** The calls about the configuration file. None of them gives a secret. */
import { z } from 'zod';
import { count, time } from '../../../engine/contracts/shape-parts.ts';
import { nothing, type CallSpec } from '../../../sdk/api/call-spec.ts';

const forcing = z.strictObject({ force: z.boolean().default(false).describe('The file wins each conflict') });

export const ConfigurationChange = z.object({
  name: z.string().describe('What it changes, such as `service protocol.mqtt`'),
  text: z.string(),
  conflict: z.boolean().describe('Someone has changed the same thing in the broker'),
});
export type ConfigurationChange = z.infer<typeof ConfigurationChange>;

export const ConfigurationStatus = z.object({
  file: z.string(),
  error: z.string().optional().describe('Why the file as it is now was not applied'),
  overridden: z.array(z.string()).describe('What has been changed in the broker, and no longer is as the file says'),
  history: z.array(z.object({ version: count, time, changes: z.array(z.string()) })).describe('Newest first'),
});
export type ConfigurationStatus = z.infer<typeof ConfigurationStatus>;

export const OWNERS = ['file', 'console', 'overridden'] as const;
export type Owner = (typeof OWNERS)[number];

export const ConfigurationExport = z.object({
  files: z.array(z.object({ path: z.string(), text: z.string(), encoding: z.enum(['utf8', 'base64']) })),
  variables: z
    .array(z.object({ name: z.string(), meaning: z.string() }))
    .describe('Those that stand for secrets, and must be set'),
  remarks: z.array(z.string()).describe('What was left out'),
});
export type ConfigurationExport = z.infer<typeof ConfigurationExport>;

const changes = z.object({ changes: z.array(ConfigurationChange) });

export const CONFIGURATION_CALLS = {
  'configuration.status': {
    summary: 'The configuration file, why it was not applied if it was not, and its history',
    role: 'admin',
    topics: 'all',
    http: { method: 'GET', path: '/api/configuration' },
    input: nothing,
    output: ConfigurationStatus,
  },
  'configuration.preview': {
    summary: 'What applying the file, or the text in the body in its place, would change',
    role: 'admin',
    topics: 'all',
    http: { method: 'POST', path: '/api/configuration/preview', textBody: 'text' },
    input: z.strictObject({ text: z.string().default('') }),
    output: changes,
  },
  'configuration.apply': {
    summary: 'Applies the file now: all of it, or none',
    role: 'admin',
    topics: 'all',
    changes: true,
    wipes: true,
    http: { method: 'POST', path: '/api/configuration/apply' },
    input: forcing,
    output: changes,
  },
  'configuration.rollback': {
    summary: 'Applies an earlier version. It holds until the file next changes',
    role: 'admin',
    topics: 'all',
    changes: true,
    wipes: true,
    http: { method: 'POST', path: '/api/configuration/rollback' },
    input: forcing.extend({ version: z.int() }),
    output: changes,
  },
  'configuration.revert': {
    summary: 'Makes one thing that the console has overridden as the file has it',
    role: 'admin',
    topics: 'all',
    changes: true,
    wipes: true,
    http: { method: 'POST', path: '/api/configuration/revert' },
    input: z.strictObject({ name: z.string().describe("As the status's `overridden` has it") }),
    output: changes,
  },
  'configuration.owners': {
    summary:
      'For each thing of a kind: whether the file or the console owns it, or the console has overridden the file',
    role: 'operator',
    topics: 'readable',
    http: { method: 'GET', path: '/api/configuration/owners' },
    input: z.strictObject({
      kind: z.string().describe('Its tag, such as `recipient`; or `subscription`, `service` or `plugin`'),
      business: z.string().optional().describe("For an admin: whose. Without it, the caller's own"),
      keys: z.array(z.string()).max(1000).optional().describe('Only these'),
    }),
    output: z.object({
      hasFile: z.boolean().describe('Without one, the console owns everything'),
      owners: z.array(z.object({ key: z.string(), owner: z.enum(OWNERS) })),
    }),
  },
  'configuration.export': {
    summary: 'All that people have set up, as the files of a configuration, with no secrets',
    role: 'admin',
    topics: 'all',
    http: { method: 'GET', path: '/api/configuration/export' },
    input: nothing,
    output: ConfigurationExport,
  },
} as const satisfies Record<string, CallSpec>;

declare module '../../../sdk/api/calls.ts' {
  interface CallSpecs extends Specs<typeof CONFIGURATION_CALLS> {}
}
