/** What depends on a thing, in words, for whatever asks before it stops or deletes that. */
import type { Dependants } from '../../broker/features/map/api.ts';
import { listWords, plural } from '../../engine/language/index.ts';
import { messageOf } from '../../sdk/api/index.ts';
import { inBusiness } from '../business/business.tsx';
import { call } from '../connection/calls.ts';
import { hrefOf } from '../navigation/route.ts';
import type { Question } from '../ui/confirm.ts';

export const manyOf = (kind: string): string => (kind === 'business' ? 'businesses' : `${kind}s`);

/** A channel is a service, and has one node. */
export const nodeOfService = (id: string): string =>
  id.startsWith('channel.') ? id.replace('.', ':') : `service:${id}`;

export const hrefOnMap = (node: string): string => hrefOf('map', { node });

export function lineOf({ kind, direct, count, names }: Dependants): string {
  const all = count > names.length ? [...names, plural(count - names.length, 'more', 'more')] : names;
  const noun = count > 1 ? manyOf(kind) : kind === 'action' ? 'action of' : kind;
  return `${direct ? 'The' : 'Through those, the'} ${kind === 'action' && count > 1 ? 'actions of' : noun} ${listWords(all, 'and')}`;
}

/** If the map cannot be had, it says so, since to be silent would say that nothing depends on it. */
export async function dependantsOf(node: string): Promise<NonNullable<Question['dependants']>> {
  const href = hrefOnMap(node);
  try {
    const { dependants } = await call('map.get', { ...inBusiness(), node, limit: 1 });
    return { href, lines: dependants.map(lineOf) };
  } catch (error) {
    return { href, lines: [`That is not known. ${messageOf(error)}`] };
  }
}
