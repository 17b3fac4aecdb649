import type { Core } from '../core.ts';
import {
  ConflictError,
  LimitError,
  UnavailableError,
  formatTime,
  printShorthand,
  type Outlet,
  type SubscriptionInfo,
} from '../sdk/index.ts';
import type { Entry } from '../subscribe/manager.ts';
import { zeroCounters } from '../subscribe/run.ts';
import { viewTree } from '../subscribe/tree-view.ts';
import type { CallsOf } from './handlers.ts';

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
    keyCount: run?.detection.keys.size ?? 0,
    lastMatch: lastMatch === undefined ? undefined : formatTime(lastMatch),
    counters: run ? { ...run.counters } : zeroCounters(),
  };
}

/** The subscription's outlets that can do this. Throws if none can, saying what would help. */
export function outletsThat<Can extends 'listen' | 'recent' | 'pull'>(
  { subscriptions, notify, services }: Core,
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

export function subscriptionCalls(core: Core): CallsOf<'subscriptions'> {
  const { subscriptions, pipeline, store, limits } = core;

  /** A change is answered for only once it is on disk. */
  async function change<T>(make: () => T): Promise<T> {
    if (store.failure) throw store.failure;
    const result = pipeline.between(make);
    await store.saved();
    return result;
  }

  return {
    'subscriptions.list': () =>
      subscriptions
        .all()
        .map(subscriptionInfo)
        .sort((a, b) => (a.id < b.id ? -1 : 1)),

    'subscriptions.get'({ id }) {
      const entry = subscriptions.get(id);
      return { ...subscriptionInfo(entry), xml: entry.stored.xml };
    },

    'subscriptions.check': ({ text, id }) => subscriptions.check(text, id),

    'subscriptions.put': ({ id, text, paused }, { principal }) =>
      change(() => {
        const created = !subscriptions.find(id);
        if (created && subscriptions.size >= limits.maxSubscriptions) {
          throw new LimitError(
            `There are ${limits.maxSubscriptions} subscriptions, which is the limit. Delete one first.`,
          );
        }
        const { entry, warnings } = subscriptions.put(id, text, { paused, owner: principal.name });
        return { ...subscriptionInfo(entry), created, warnings };
      }),

    'subscriptions.delete': ({ id }) => change(() => (subscriptions.delete(id), { id })),
    'subscriptions.pause': ({ id }) => change(() => subscriptionInfo(subscriptions.setPaused(id, true))),
    'subscriptions.resume': ({ id }) => change(() => subscriptionInfo(subscriptions.setPaused(id, false))),

    'subscriptions.state'({ id, key, keys }) {
      const entry = subscriptions.get(id);
      const { run } = entry;
      const own = run?.eventClock ? run.detection.now : -Infinity;
      const now = formatTime(own === -Infinity ? pipeline.now() : own);
      return { ...subscriptionInfo(entry), now, ...(run ? viewTree(run, keys, key) : { keys: [], tree: null }) };
    },

    'subscriptions.matches': ({ id, limit }) => ({ matches: outletsThat(core, id, 'recent')[0]!.recent(limit) }),

    async 'subscriptions.pull'({ id, max, wait, lease }, { signal }) {
      const outlets = outletsThat(core, id, 'pull');
      const request = { max, lease: lease && lease * 1000, signal };
      // With two modes that can be pulled, whichever has matches answers, and the first is waited on.
      for (const outlet of outlets.length > 1 ? outlets : []) {
        const matches = await outlet.pull({ ...request, wait: 0 });
        if (matches.length) return { matches };
      }
      return { matches: await outlets[0]!.pull({ ...request, wait: wait * 1000 }) };
    },

    async 'subscriptions.ack'({ id, ids }) {
      const counts = await Promise.all(
        outletsThat(core, id, 'pull').map(async (outlet) => (await outlet.acknowledge?.(ids)) ?? 0),
      );
      return { acknowledged: counts.reduce((sum, count) => sum + count, 0) };
    },
  };
}
