/** In a cluster, the calls that each desk answers for its own part, answered for all. */
import type { CallName, CheckedInput, Output, Severity } from '../../../../sdk/internal.ts';
import type { CallHandlers, Caller } from '../../../kernel/control/handlers.ts';
import { rankOf } from '../alarms/alarm.ts';
import type { AlarmInfo } from '../api/index.ts';
import { errand, ifThere, joinPages, whereThere, type Desks } from '../outbox/desks.ts';

export const callAtDesk = errand(
  'call',
  ({ calls }: { calls: Partial<CallHandlers> }, [name, input]: [CallName, unknown], caller) =>
    ifThere<unknown>(() => calls[name]!(input as never, caller)),
);

/** Each field's sum. */
const added = <Counts extends Record<string, number>>(all: Counts[]): Counts =>
  Object.fromEntries(
    Object.keys(all[0]!).map((name) => [name, all.reduce((sum, each) => sum + each[name]!, 0)]),
  ) as Counts;

const isHeldBack = ({ shelved, muted, inhibitedBy }: AlarmInfo): boolean =>
  shelved || muted || inhibitedBy !== undefined;

/** As each desk sorts its own. */
const worstFirst = (a: AlarmInfo, b: AlarmInfo): number =>
  Number(b.active) - Number(a.active) ||
  Number(isHeldBack(a)) - Number(isHeldBack(b)) ||
  rankOf(a.severity) - rankOf(b.severity) ||
  Number(a.acknowledged) - Number(b.acknowledged) ||
  Date.parse(b.since) - Date.parse(a.since);

export function joinedCalls(desks: Desks): Partial<CallHandlers> {
  const all = async <Name extends CallName>(
    name: Name,
    input: CheckedInput<Name>,
    caller: Caller,
  ): Promise<[Output<Name>, ...Output<Name>[]]> =>
    whereThere(await desks.ask(callAtDesk, [name, input], { caller })) as never;
  const each = <Name extends CallName>(names: Name[], join: (answers: never[]) => unknown): Partial<CallHandlers> =>
    Object.fromEntries(
      names.map((name) => [
        name,
        async (input: never, caller: Caller) => join(await all<never>(name as never, input, caller)),
      ]),
    );

  return {
    ...each(
      ['alarms.get', 'alarms.acknowledge', 'alarms.shelve', 'alarms.unshelve', 'alarms.comment', 'deliveries.get'],
      ([only]) => only,
    ),
    ...each(['inbox.count', 'inbox.acknowledge', 'deliveries.resend', 'deliveries.discard'], added),

    async 'alarms.list'({ offset, limit, ...filter }, caller) {
      const end = limit && offset + limit;
      const lists = await all('alarms.list', { ...filter, offset: 0, limit: end }, caller);
      const counts = (which: 'active' | 'unanswered'): Record<Severity, number> =>
        added(lists.map((list) => list[which]));
      return {
        alarms: lists
          .flatMap(({ alarms }) => alarms)
          .sort(worstFirst)
          .slice(offset, end),
        total: lists.reduce((sum, { total }) => sum + total, 0),
        ...{ active: counts('active'), unanswered: counts('unanswered') },
      };
    },

    'deliveries.list': async (input, caller) =>
      joinPages(await all('deliveries.list', input, caller), input.limit, ({ id }) =>
        parseInt(id.split('-').at(-1)!, 36),
      ),

    async 'actions.list'(input, caller) {
      const pages = (await all('actions.list', input, caller)).map(({ actions, next }) => ({ items: actions, next }));
      const { items, next } = joinPages(pages, input.limit, ({ id }) => Number(id));
      return { actions: items, next };
    },

    async 'channels.list'(input, caller) {
      const lists = await all('channels.list', input, caller);
      return lists[0].map((own) => {
        const alike = lists.flat().filter(({ name }) => name === own.name);
        return { ...own, ...added(alike.map(({ waiting, dead }) => ({ waiting, dead }))) };
      });
    },
  };
}
