/** The calls about who may do what, and who did. */
import { z } from 'zod';
import { Account, AccountInfo, AuditEntry } from './account-shapes.ts';
import { limit, nothing, type CallSpec } from './call-spec.ts';
import { MIN_PASSWORD_LENGTH } from './values.ts';

const byName = z.strictObject({ name: z.string() });
const password = z.string().max(1024).describe(`At least ${MIN_PASSWORD_LENGTH} characters`);

export const ACCOUNT_CALLS = {
  'accounts.list': {
    summary: 'All accounts',
    role: 'admin',
    topics: 'all',
    http: { method: 'GET', path: '/api/accounts' },
    input: nothing,
    output: z.array(AccountInfo),
  },
  'accounts.put': {
    summary:
      'Creates or changes an account. What is left out stays as it is; a new one is an operator with every topic',
    role: 'admin',
    topics: 'all',
    changes: true,
    wipes: true,
    http: { method: 'PUT', path: '/api/accounts/{name}', createdWhen: 'created' },
    input: z.strictObject({
      ...Account.partial().shape,
      ...byName.shape,
      password: password.optional(),
    }),
    output: AccountInfo.extend({ created: z.boolean() }),
  },
  'accounts.changePassword': {
    summary: "Changes the caller's own password. It ends the account's sign-ins, and disconnects its clients",
    role: 'operator',
    topics: 'none',
    changes: true,
    wipes: true,
    http: { method: 'POST', path: '/api/password' },
    input: z.strictObject({ currentPassword: z.string().max(1024), password }),
    output: byName,
  },
  'accounts.delete': {
    summary: 'Removes an account, and disconnects its clients',
    role: 'admin',
    topics: 'all',
    changes: true,
    wipes: true,
    http: { method: 'DELETE', path: '/api/accounts/{name}' },
    input: byName,
    output: byName,
  },
  'tokens.create': {
    summary: 'Makes an API token for an account. It is shown only this once',
    role: 'admin',
    topics: 'all',
    changes: true,
    http: { method: 'POST', path: '/api/accounts/{name}/tokens' },
    input: byName.extend({ label: z.string().max(200).default('') }),
    output: z.object({ id: z.string(), token: z.string() }),
  },
  'tokens.delete': {
    summary: 'Revokes an API token',
    role: 'admin',
    topics: 'all',
    changes: true,
    wipes: true,
    http: { method: 'DELETE', path: '/api/accounts/{name}/tokens/{id}' },
    input: byName.extend({ id: z.string() }),
    output: byName,
  },
  'audit.list': {
    summary: 'The changes that were made, newest first',
    role: 'admin',
    topics: 'all',
    http: { method: 'GET', path: '/api/audit' },
    input: z.strictObject({
      before: z.int().optional().describe('Only those with a lower position'),
      limit: limit(100, 1000),
    }),
    output: z.array(AuditEntry),
  },
} as const satisfies Record<string, CallSpec>;
