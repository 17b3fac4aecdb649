import { InputError, quote, suggest, type CheckedInput } from '../../../sdk/internal.ts';
import type { Caller } from '../../kernel/control/handlers.ts';
import { visibleTo } from '../../kernel/control/subscription-calls.ts';
import type { Kernel } from '../../kernel/kernel.ts';
import type { Owner } from './api.ts';
import { nameOf } from './form.ts';
import type { Ownership } from './ownership.ts';
import type { Stock } from './stock.ts';

/** Only of what the caller can list. */
export async function listOwners(
  kernel: Pick<Kernel, 'plugins' | 'services' | 'subscriptions'>,
  stock: Stock,
  ownership: Ownership | undefined,
  { kind: tag, business, keys }: CheckedInput<'configuration.owners'>,
  caller: Caller,
): Promise<{ key: string; owner: Owner }[]> {
  const each = (all: readonly string[], ownerOf: (key: string) => Owner | undefined): { key: string; owner: Owner }[] =>
    all.flatMap((key) => ((keys?.includes(key) ?? true) ? { key, owner: ownerOf(key) ?? 'console' } : []));
  if (tag === 'service') return each(kernel.services.ids, (id) => ownership?.ofService(id));
  if (tag === 'plugin')
    return each(
      kernel.plugins.list().map(({ name }) => name),
      (name) => ownership?.ofPlugin(name),
    );
  if (tag === 'subscription')
    return each(
      visibleTo(kernel, caller)
        .map(({ stored }) => stored.id)
        .sort(),
      (id) => ownership?.ofSubscription(id),
    );

  const kind = stock.kinds.find((one) => one.tag === tag);
  if (!kind) {
    const tags = ['subscription', 'service', 'plugin', ...stock.kinds.map((one) => one.tag)];
    throw new InputError(`There is no kind ${quote(tag)}. ${suggest(tag, tags)}`);
  }
  const choice = { scope: business ?? (await stock.ownScopeOf(kind, caller.principal)), keys };
  const listed = await stock.listed(kind, choice, caller.principal);
  const ownerOf = await ownership?.ofThings(kind, choice);
  return listed.map((item) => ({ key: String(item[kind.key]), owner: ownerOf?.(nameOf(kind, item)) ?? 'console' }));
}
