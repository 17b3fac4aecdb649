import { useCallback, useRef, useState } from 'react';
import type { EventInfo } from '../../broker/api/index.ts';
import { failureOf, useRepeat, type Step } from '../connection/calls.ts';

export const MAX_EVENTS = 200;

interface Listed {
  /** Newest first. Undefined until the first answer. */
  events?: EventInfo[];
  error?: string;
}

/** The newest events that fit. Each poll asks only for those that came since the last. */
export function useEvents(topic: string, when: string, paused: boolean): Listed {
  const [listed, setListed] = useState<Listed>({});
  // A broker that was restarted numbers its events anew, so a cursor holds for one connection only.
  const cursor = useRef<{ api: unknown; topic: string; when: string; after: number }>(null);
  const step = useCallback<Step>(
    async (api, signal) => {
      const last = cursor.current;
      const after = last?.api === api && last.topic === topic && last.when === when ? last.after : undefined;
      if (paused && after !== undefined) return;
      try {
        const input = { topic, when: when || undefined, after, limit: MAX_EVENTS };
        const { events, newest } = await api.call('events.list', input, signal);
        cursor.current = { api, topic, when, after: newest };
        if (after !== undefined && !events.length) return;
        setListed((old) => {
          const kept = after === undefined ? [] : (old.events ?? []);
          return { events: [...events.toReversed(), ...kept].slice(0, MAX_EVENTS) };
        });
      } catch (thrown) {
        const error = failureOf(thrown, signal);
        if (!error) return;
        cursor.current = null;
        setListed({ events: [], error });
      }
    },
    [topic, when, paused],
  );
  useRepeat(step, 500);
  return listed;
}
