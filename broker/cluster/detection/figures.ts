/** What the partitions of all nodes know of a subscription, as one answer. */
import { countKeys } from '../../../engine/detection/views.ts';
import { formatTime, type NodeInfo, type SubscriptionInfo, type SubscriptionState } from '../../../sdk/internal.ts';
import { joinSkipped } from '../../../engine/detection/skipped.ts';
import { viewTree } from '../../../engine/detection/tree-view.ts';
import type { Group } from './group.ts';
import { joinCounters } from './shares.ts';

/** Without an id, of every subscription. With `keys`, its tree too. */
export interface Question {
  id?: string | undefined;
  keys?: number | undefined;
  key?: string | undefined;
}

/** Of one subscription in one group. */
export interface Figures extends Pick<
  SubscriptionInfo,
  'id' | 'revision' | 'reason' | 'keyCount' | 'counters' | 'skipped' | 'lastMatch'
> {
  now?: string | undefined;
  view?: ReturnType<typeof viewTree> | undefined;
}

const timeOf = (time = NaN): string | undefined => (Number.isFinite(time) ? formatTime(time) : undefined);

export function figuresOf(groups: Iterable<Group>, { id, keys, key }: Question): Figures[] {
  const entries = [...groups].flatMap(({ subscriptions }) =>
    id === undefined ? subscriptions.all() : (subscriptions.find(id) ?? []),
  );
  return entries.flatMap(({ stored, run, reason }): Figures | [] =>
    run
      ? {
          ...{ id: stored.id, revision: stored.revision, reason, counters: run.counters },
          skipped: run.skipped.list(),
          keyCount: countKeys(run.detection),
          lastMatch: timeOf(run.matches.lastMatch),
          now: run.eventClock && timeOf(run.detection.now),
          view: keys === undefined ? undefined : viewTree(run, keys, key),
        }
      : [],
  );
}

const latest = (times: (string | undefined)[]): string | undefined => times.filter(Boolean).sort().at(-1);

/** `all` may hold those of other subscriptions, and of other revisions. */
export function withFigures<Info extends SubscriptionInfo>(info: Info, all: Figures[]): Info {
  const own = all.filter(({ id, revision }) => id === info.id && revision === info.revision);
  if (!own.length) return info;
  // A service may have failed on one node alone.
  const reason = info.reason ?? own.find((each) => each.reason)?.reason;
  return {
    ...info,
    reason,
    state: info.state === 'running' && reason ? 'suspended' : info.state,
    keyCount: own.reduce((sum, { keyCount }) => sum + keyCount, 0),
    lastMatch: latest(own.map(({ lastMatch }) => lastMatch)),
    counters: joinCounters(own.map(({ counters }) => counters)),
    skipped: joinSkipped(own.map(({ skipped }) => skipped)),
  };
}

function joinTrees(trees: NodeInfo[], shown: Set<string | null>): NodeInfo {
  const first = trees[0]!;
  const isShown = ({ key }: { key: string | null }): boolean => shown.has(key);
  return {
    ...first,
    occurred: Math.round(trees.reduce((sum, { occurred }) => sum + occurred, 0)),
    waitingCount: trees.reduce((sum, { waitingCount }) => sum + waitingCount, 0),
    waiting: trees.flatMap(({ waiting }) => waiting.filter(isShown)),
    waitsFor: trees.flatMap(({ waitsFor }) => waitsFor.filter(isShown)),
    children: first.children.map((_, position) =>
      joinTrees(
        trees.map(({ children }) => children[position]!),
        shown,
      ),
    ),
  };
}

export function withTrees(state: SubscriptionState, all: Figures[], most: number): SubscriptionState {
  const own = all.filter(({ revision }) => revision === state.revision);
  const views = own.flatMap(({ view }) => view ?? []);
  if (!views.length) return state;
  // Each node's most recent first, then each one's second, and so on.
  const ranked = views.flatMap(({ keys }) => keys.map((key, rank) => ({ key, rank }))).sort((a, b) => a.rank - b.rank);
  const keys = [...new Set(ranked.map(({ key }) => key))].slice(0, most);
  const trees = views.map(({ tree }) => tree);
  const now = latest(own.map((each) => each.now)) ?? state.now;
  return { ...withFigures(state, own), now, keys, tree: joinTrees(trees, new Set(keys)) };
}
