import { Account, EventType, KERNEL_CALLS, z } from '../../../sdk/internal.ts';
import { configurable } from './configurable.ts';

const type = configurable({
  ...{ tag: 'type', plural: 'types', key: 'topic', shape: EventType },
  summary: 'The fields that the events of a topic must have',
  calls: { list: 'types.list', put: 'types.put', delete: 'types.delete' },
});

const account = configurable({
  ...{ tag: 'account', plural: 'accounts', key: 'name', isDeletedLast: true },
  summary: 'Who may sign in, and with which rights. Its password and its tokens are not exported',
  leftOut: "Accounts' passwords and tokens are left out. Give an account a firstPassword, or set them in the console.",
  shape: z.strictObject({
    name: Account.shape.name,
    role: Account.shape.role.default('operator'),
    publish: Account.shape.publish.default(['#']),
    subscribe: Account.shape.subscribe.default(['#']),
    firstPassword: KERNEL_CALLS['accounts.put'].input.shape.password.meta({
      description: 'Its password, unless it has one. Its owner may then change it',
      secret: true,
      writeOnly: true,
    }),
  }),
  calls: { list: 'accounts.list', put: 'accounts.put', delete: 'accounts.delete' },
  async put({ firstPassword, ...rest }, call) {
    const keepsOwn =
      firstPassword === undefined ||
      (await call('accounts.list', {})).some(({ name, hasPassword }) => name === rest.name && hasPassword);
    return call('accounts.put', { ...rest, password: keepsOwn ? undefined : firstPassword });
  },
});

export const KERNEL_CONFIGURABLES = [type, account];
