import { defineService } from '../../../sdk/internal.ts';
import { Accounts } from './accounts.ts';

export const accountsAuth = defineService({
  manifest: {
    kind: 'auth',
    name: 'accounts',
    version: '1.0.0',
    summary: 'Users with passwords, API tokens, a role, and rights by topic',
    runtimes: ['node'],
  },
  start: ({ broker, clock }) => Accounts.load(broker, clock),
});
