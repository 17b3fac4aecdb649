import { countKeys } from '../../../engine/detection/views.ts';
import { refuse } from '../../../engine/detection/refuse.ts';
import type { Snapshot } from '../../../engine/detection/snapshot.ts';
import type { Output } from '../../../sdk/internal.ts';
import { refuseUnlessReadable } from '../interact/subscription-rights.ts';
import { restoreMatches } from './past-matches.ts';
import { warmUp, type WarmUpParts, type Warmed } from './warm-up.ts';
import { zeroCounters } from '../../../engine/detection/run.ts';
import { viewTree } from '../../../engine/detection/tree-view.ts';
import {
  ConflictError,
  LimitError,
  UnavailableError,
  formatTime,
  printShorthand,
  type Match,
  type Outlet,
  type Precondition,
  type Problem,
  type Show,
  type SubscriptionInfo,
} from '../../../sdk/internal.ts';
import { isVisible } from '../interact/subscription-rights.ts';
import type { Kernel } from '../kernel.ts';
import { refuseIfStale } from '../store/revision.ts';
import { provenanceOfEntry, type Entry } from '../subscribe/manager.ts';
import type { Caller, CallsOf } from './handlers.ts';

type Parts = WarmUpParts & Pick<Kernel, 'extensions' | 'notify' | 'store' | 'subscriptions'>;

export function subscriptionInfo({ stored, subscription, run, reason }: Entry): SubscriptionInfo {
  const lastMatch = run?.matches.lastMatch;
  const { id: _id, ...attributes } = subscription?.root.attributes ?? {};
  return {
    id: stored.id,
    state: stored.paused ? 'paused' : reason === undefined ? 'running' : 'suspended',
    reason,
    revision: stored.revision,
    saved: formatTime(stored.saved),
    shorthand: subscription ? printShorthand({ ...subscription.root, attributes }) : '',
    durable: run?.durable ?? subscription?.durable ?? false,
    modes: [...new Set(subscription?.notify.map(({ mode }) => mode))],
    keyCount: run ? countKeys(run.detection) : 0,
    lastMatch: lastMatch === undefined ? undefined : formatTime(lastMatch),
    counters: run ? { ...run.counters } : zeroCounters(),
    skipped: run?.skipped.list() ?? [],
  };
}

/** A match is whole for those who may read what it was made from, wherever it is published. */
export const showTo =
  ({ rights }: Caller): Show =>
  (event) =>
    rights.seeMatch(event)?.data as Match | undefined;

export const visibleTo = ({ subscriptions }: Pick<Kernel, 'subscriptions'>, { rights }: Caller): Entry[] =>
  subscriptions.all().filter((entry) => isVisible(entry, rights));

/** The subscription's outlets that can do this. Throws if none can, saying what would help. */
export function outletsThat<Can extends 'listen' | 'recent' | 'pull'>(
  { subscriptions, notify, services }: Pick<Kernel, 'notify' | 'services' | 'subscriptions'>,
  id: string,
  can: Can,
): (Outlet & Required<Pick<Outlet, Can>>)[] {
  const { subscription } = subscriptions.get(id);
  const outlets = notify.outletsOf(id).filter((outlet) => outlet[can]);
  if (outlets.length) return outlets as never;
  const wanted = (name: string, service = ''): boolean =>
    can === 'pull'
      ? !!subscription?.notify.some(({ mode }) => mode === name)
      : !!services.manifest(service).mode?.seesAll;
  const stopped = services.vocabulary.modes.find(({ name, service, stopped }) => stopped && wanted(name, service));
  if (stopped) throw new UnavailableError(`The service ${stopped.service} is stopped. Start it first.`);
  throw new ConflictError(
    `The matches of ${id} are not kept for that. Give it <notify mode="pull"/>, or follow its stream.`,
  );
}

/** Of the subscriptions that read an entry's topics, those that will get nothing from it. */
function unreadBy(readers: Entry[], entry: Entry, { rights }: Caller): Problem[] {
  if (entry.subscription!.notify.every(({ shares }) => shares)) return [];
  return readers
    .filter((each) => isVisible(each, rights) && !each.run!.reader.covers(provenanceOfEntry(entry)))
    .map(({ stored: { id, owner } }) => ({
      ...{ severity: 'warning', line: 1, column: 1, endLine: 1, endColumn: 1 },
      message: `${id} will not get these matches, since its owner ${owner} may not read their events. To pass them on, add share="fields".`,
    }));
}

export function subscriptionCalls(
  kernel: Parts,
): Omit<CallsOf<'subscriptions'>, 'subscriptions.why' | 'subscriptions.rewind'> {
  const { subscriptions, pipeline, limits, extensions } = kernel;
  const warningsOf = (text: string, { principal }: Caller): Problem[] =>
    extensions.flatMap((each) => each.warnings?.(text, principal) ?? []);
  // The gate has turned away whoever may not see it, so a refusal here tells nothing that is hidden.
  const refuseIfChanged = (id: string, expected: Precondition | undefined): void =>
    refuseIfStale('subscription', id, expected, () => subscriptions.find(id)?.stored.revision);

  return {
    'subscriptions.list': (_input, caller) =>
      visibleTo(kernel, caller)
        .map(subscriptionInfo)
        .sort((a, b) => (a.id < b.id ? -1 : 1)),

    'subscriptions.get'({ id }) {
      const entry = subscriptions.get(id);
      return { ...subscriptionInfo(entry), xml: entry.stored.xml };
    },

    'subscriptions.check'({ text, id }, caller) {
      const { problems, drops } = subscriptions.check(text, id, (entry) => isVisible(entry, caller.rights));
      return { problems: [...problems, ...warningsOf(text, caller)], drops };
    },

    'subscriptions.put'({ id, text, paused, from, ifRevision }, caller) {
      const put = (snapshot?: Snapshot, warmed?: Warmed): Output<'subscriptions.put'> => {
        refuseIfChanged(id, ifRevision);
        const created = !subscriptions.find(id);
        if (created && subscriptions.size >= limits.maxSubscriptions) {
          throw new LimitError(
            `There are ${limits.maxSubscriptions} subscriptions, which is the limit. Delete one first.`,
          );
        }
        const { entry, warnings } = subscriptions.put(id, text, { paused, snapshot, owner: caller.principal.name });
        warnings.push(...warningsOf(text, caller), ...unreadBy(subscriptions.readersOf(entry), entry, caller));
        return { ...subscriptionInfo(entry), created, warnings, warmed };
      };
      if (from === undefined) return pipeline.between(put);
      const { prepared, problems } = pipeline.engine.repository.prepare(text, { id });
      const { subscription } = prepared ?? refuse(problems);
      refuseUnlessReadable(subscription, caller.rights);
      const revision = subscriptions.find(id)?.stored.revision;
      return warmUp(kernel, subscription, from, caller, (snapshot, warmed) => {
        // The gate has seen only the version that was there when the call came.
        if (subscriptions.find(id)?.stored.revision !== revision)
          throw new ConflictError(`The subscription ${id} was changed while this one warmed up. Try again.`);
        return put(snapshot, warmed);
      });
    },

    'subscriptions.delete'({ id, ifRevision }) {
      refuseIfChanged(id, ifRevision);
      pipeline.between(() => subscriptions.delete(id));
      return { id };
    },

    'subscriptions.pause': ({ id }) => pipeline.between(() => subscriptionInfo(subscriptions.setPaused(id, true))),
    'subscriptions.resume': ({ id }) => pipeline.between(() => subscriptionInfo(subscriptions.setPaused(id, false))),

    'subscriptions.state'({ id, key, keys }) {
      const entry = subscriptions.get(id);
      const { run } = entry;
      const own = run?.eventClock ? run.detection.now : -Infinity;
      const now = formatTime(own === -Infinity ? pipeline.now() : own);
      return { ...subscriptionInfo(entry), now, ...(run ? viewTree(run, keys, key) : { keys: [], tree: null }) };
    },

    async 'subscriptions.matches'({ id, limit }, caller) {
      const outlet = outletsThat(kernel, id, 'recent')[0]!;
      // A match is told once it is on disk. Those that were made before this call belong in its answer.
      await Promise.all([restoreMatches(kernel, id, outlet), kernel.store.saved().catch(() => undefined)]);
      return { matches: outlet.recent(limit, showTo(caller)) };
    },

    async 'subscriptions.pull'({ id, max, wait, lease }, caller) {
      const outlets = outletsThat(kernel, id, 'pull');
      const request = { max, lease: lease && lease * 1000, signal: caller.signal, show: showTo(caller) };
      // With two modes that can be pulled, whichever has matches answers, and the first is waited on.
      for (const outlet of outlets.length > 1 ? outlets : []) {
        const matches = await outlet.pull({ ...request, wait: 0 });
        if (matches.length) return { matches };
      }
      return { matches: await outlets[0]!.pull({ ...request, wait: wait * 1000 }) };
    },

    async 'subscriptions.ack'({ id, ids }, caller) {
      const counts = await Promise.all(
        outletsThat(kernel, id, 'pull').map(async (outlet) => (await outlet.acknowledge?.(ids, showTo(caller))) ?? 0),
      );
      return { acknowledged: counts.reduce((sum, count) => sum + count, 0) };
    },
  };
}
