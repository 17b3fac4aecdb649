import { useMemo, useState } from 'react';
import type { SubscriptionState } from '../../sdk/api/index.ts';
import { failureOf, useRepeat, type Polled, type Step } from '../connection/calls.ts';
import { nodesOf } from './explanation.ts';

const INTERVAL = 500;
/** A node's flow is taken over this long. */
const FLOW_SPAN = 10_000;

/** By node id: occurrences a second. */
export type Flow = ReadonlyMap<string, number>;

type Live = Polled<SubscriptionState> & { flow?: Flow };

/** The broker only counts, so the flow is worked out here from one answer to the next. */
function follow(id: string, key: string, tell: (live: Live) => void): Step {
  let samples: { at: number; revision: number; counts: Map<string, number> }[] = [];
  return async (api, signal) => {
    try {
      const data = await api.call('subscriptions.state', { id, key: key || undefined }, signal);
      const at = performance.now();
      const counts = new Map((data.tree ? nodesOf(data.tree) : []).map((node) => [node.id, node.occurred]));
      const { revision } = data;
      samples = [
        ...samples.filter((each) => at - each.at < FLOW_SPAN && each.revision === revision),
        { at, revision, counts },
      ];
      const first = samples[0]!;
      const seconds = Math.max(1, (at - first.at) / 1000);
      tell({
        data,
        flow: new Map(
          [...counts].map(([node, count]) => [node, Math.max(0, count - first.counts.get(node)!) / seconds]),
        ),
      });
    } catch (thrown) {
      const error = failureOf(thrown, signal);
      if (error) tell({ error });
    }
  };
}

export function useLiveState(id: string, key: string): Live {
  const [live, setLive] = useState<Live>({});
  useRepeat(
    useMemo(() => follow(id, key, setLive), [id, key]),
    INTERVAL,
  );
  return live;
}
