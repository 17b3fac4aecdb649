import type { Kernel } from '../kernel.ts';
import { ADMIN } from '../interact/authenticator.ts';
import { checkNewPassword } from '../interact/password-rule.ts';
import { checkTopicFilter } from '../interact/session.ts';
import {
  ConflictError,
  ForbiddenError,
  InputError,
  NAME_RULE,
  UnavailableError,
  isName,
  quote,
  type Auth,
} from '../../../sdk/internal.ts';
import type { CallsOf } from './handlers.ts';

export function accountCalls({
  services,
  audit,
  authenticator,
}: Pick<Kernel, 'audit' | 'authenticator' | 'services'>): CallsOf<'accounts' | 'tokens' | 'audit'> {
  function accounts(): NonNullable<Auth['admin']> {
    const auth = services.instance('auth');
    const id = services.activeId('auth') ?? 'an auth service';
    if (!auth?.admin)
      throw new UnavailableError(
        auth ? `The accounts of ${id} are not changed here.` : `Accounts need ${id}. Start it first.`,
      );
    return auth.admin;
  }

  return {
    'accounts.list': () => accounts().list(),

    async 'accounts.put'(change) {
      const { name, role, publish = [], subscribe = [] } = change;
      if (!isName(name.replace('@', '_')))
        throw new InputError(`${quote(name)} is not a name. ${NAME_RULE} An e-mail address will do too.`);
      for (const right of [...publish, ...subscribe]) checkTopicFilter(right.replace(/^!/, ''));
      const narrowed =
        (role ?? 'admin') !== 'admin' ||
        [change.publish, change.subscribe].some((rights) => rights && rights.join() !== '#');
      if (name === ADMIN.name && narrowed)
        throw new InputError(`The account ${name} always has every right. Give this one another name.`);
      if (change.password !== undefined) checkNewPassword(name, change.password);
      const created = !services.instance('auth')?.account(name);
      return { ...(await accounts().put({ ...change, role: name === ADMIN.name ? ADMIN.role : role })), created };
    },

    async 'accounts.changePassword'({ currentPassword, password }, { principal: { name }, address = '' }) {
      if (
        !accounts()
          .list()
          .some((account) => account.name === name && account.hasPassword)
      )
        throw new ConflictError(`${quote(name)} has no password to change. An admin can set one, under Settings.`);
      checkNewPassword(name, password);
      if (!(await authenticator.isPasswordOf(name, currentPassword, address)))
        throw new ForbiddenError('The current password is wrong. Type it again, or ask an admin to set a new one.');
      await accounts().put({ name, password });
      return { name };
    },

    'accounts.delete'({ name }) {
      accounts().delete(name);
      return { name };
    },

    'tokens.create': ({ name, label }) => accounts().createToken(name, label),

    'tokens.delete'({ name, id }) {
      accounts().deleteToken(name, id);
      return { name };
    },

    'audit.list': ({ limit, before }) => audit.newest(limit, before),
  };
}
