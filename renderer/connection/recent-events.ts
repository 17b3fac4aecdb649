import { useCallback, useState } from 'react';
import type { EventInfo } from '../../sdk/api/index.ts';
import { failureOf, useRepeat, type Polled, type Step } from './calls.ts';

const MAX_FILTERS = 20;
const PER_FILTER = 20;

/** The last few events under each of some topic filters, newest first. While `held`, the answer stays as it is. */
export function useRecentEvents(filters: string[], interval: number, held = false): Polled<EventInfo[]> {
  const [polled, setPolled] = useState<Polled<EventInfo[]> & { asked?: string }>({});
  const asked = JSON.stringify([...new Set(filters)].slice(0, MAX_FILTERS));
  const step = useCallback<Step>(
    async (api, signal) => {
      try {
        const answers = await Promise.all(
          (JSON.parse(asked) as string[]).map((topic) => api.call('events.list', { topic, limit: PER_FILTER }, signal)),
        );
        const events = new Map(answers.flatMap(({ events }) => events).map((event) => [event.sequence, event]));
        setPolled({ asked, data: [...events.values()].sort((a, b) => b.sequence - a.sequence) });
      } catch (thrown) {
        const error = failureOf(thrown, signal);
        if (error) setPolled({ asked, error });
      }
    },
    [asked],
  );
  useRepeat(held ? undefined : step, interval);
  return polled.asked === asked ? polled : {};
}
