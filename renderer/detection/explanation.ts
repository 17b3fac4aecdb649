/** A "why?" question lives in the address, as `#/detection/overheat/why/event/e17`, so that other views can link to it. */
import { useCallback, useState } from 'react';
import type { Explanation } from '../../broker/features/analysis/api/index.ts';
import type { MatchEvent, NodeInfo, WhyStep } from '../../sdk/api/index.ts';
import { failureOf, useRepeat, type Polled, type Step } from '../connection/calls.ts';
import type { Tone } from '../ui/controls.tsx';

export type Question = { event: string } | { sequence: number };

export function whyRoute(id: string, question?: Question): string[] {
  return ['detection', id, 'why', ...Object.entries(question ?? {}).flatMap(([name, value]) => [name, String(value)])];
}

export function readQuestion([name, value]: string[]): Question | undefined {
  if (!value) return undefined;
  return name === 'sequence' ? { sequence: Number(value) } : { event: value };
}

export type Answer = Polled<Explanation> & { question: Question | undefined; askAgain: () => void };

/** Each answer costs the broker a replay, so it is asked for once and not polled. */
export function useExplanation(id: string, question: Question | undefined): Answer {
  const [polled, setPolled] = useState<Polled<Explanation> & { asked?: string }>({});
  const [round, setRound] = useState(0);
  const asked = JSON.stringify({ question, round });
  const step = useCallback<Step>(
    async (api, signal) => {
      const { question } = JSON.parse(asked) as { question: Question };
      try {
        setPolled({ asked, data: await api.call('subscriptions.why', { id, ...question }, signal) });
      } catch (thrown) {
        const error = failureOf(thrown, signal);
        if (error) setPolled({ asked, error });
      }
    },
    [id, asked],
  );
  useRepeat(question && step, Infinity);
  return { ...(polled.asked === asked && polled), question, askAgain: () => setRound(round + 1) };
}

export const OUTCOME_TONES: Record<WhyStep['outcome'], Tone> = {
  passed: 'good',
  matched: 'good',
  waiting: 'wait',
  noted: 'accent',
  failed: 'bad',
  ended: 'bad',
};

export type Marks = Map<string | null, { tone: Tone; word: string; text: string; events?: MatchEvent[] }>;

/** By node id: the last thing that happened to the event there, or the events that filled that place of a match. */
export function marksOf({ steps, places }: Pick<Explanation, 'steps' | 'places'>): Marks {
  const marks: Marks = new Map();
  for (const { node, outcome, text } of steps) marks.set(node, { tone: OUTCOME_TONES[outcome], word: outcome, text });
  for (const { node, event } of places) {
    const events = marks.get(node)?.events ?? [];
    events.push(event);
    marks.set(node, { tone: 'good', word: 'filled', text: 'These events filled this place of the match', events });
  }
  return marks;
}

export const nodesOf = (node: NodeInfo): NodeInfo[] => [node, ...node.children.flatMap(nodesOf)];
