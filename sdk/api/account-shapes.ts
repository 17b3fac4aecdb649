/** Who calls, with which rights, and what they have changed. */
import { z } from 'zod';
import { count, data, time } from '../../engine/contracts/shape-parts.ts';
import { ROLES } from './values.ts';

export const Principal = z.object({ name: z.string(), role: z.enum(ROLES) });
export type Principal = z.infer<typeof Principal>;

const rights = z.array(z.string()).max(1000).describe('Topic filters. One that starts with ! takes its topics away');

export const Account = Principal.extend({ publish: rights, subscribe: rights });
export type Account = z.infer<typeof Account>;

export const AccountInfo = Account.extend({
  hasPassword: z.boolean(),
  tokens: z.array(z.object({ id: z.string(), label: z.string(), created: time })),
});
export type AccountInfo = z.infer<typeof AccountInfo>;

export const AuditEntry = z.object({
  position: count,
  time,
  user: z.string(),
  address: z.string().optional().describe("The client's, if it came over the network"),
  call: z.string(),
  input: data,
});
export type AuditEntry = z.infer<typeof AuditEntry>;
