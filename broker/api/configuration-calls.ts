/** The calls about the configuration file. None of them gives a setting's value. */
import { z } from 'zod';
import { nothing, type CallSpec } from './call-spec.ts';
import { ConfigurationChange, ConfigurationStatus } from './service-shapes.ts';

const changes = z.object({ changes: z.array(ConfigurationChange) });
const forcing = z.strictObject({ force: z.boolean().default(false).describe('The file wins each conflict') });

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
} as const satisfies Record<string, CallSpec>;
