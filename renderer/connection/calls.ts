/** How views talk to the broker. They poll, so that the console's load does not grow with the rate of events. */
import { useCallback, useEffect, useRef, useState } from 'react';
import { create } from 'zustand';
import { messageOf, type Api, type CallName, type Input, type Output } from '../../sdk/api/index.ts';
import { acted } from '../ui/once.ts';
import { showInTurn } from '../ui/slices.ts';
import { useConnection } from './connection.ts';

/** An answer that was slow to come is asked for less often, so that the console takes little from a busy broker. */
const REST_FACTOR = 20;
const LONGEST_REST = 5000;

/** Counts the changes made from this console. Every poll asks again at once after one. */
const useChanges = create(() => 0);

export function call<Name extends CallName>(
  name: Name,
  input: Input<Name>,
  signal?: AbortSignal,
): Promise<Output<Name>> {
  return useConnection.getState().api!.call(name, input, signal);
}

/** A call that changes something in the broker. */
export function change<Name extends CallName>(
  name: Name,
  input: Input<Name>,
  signal?: AbortSignal,
): Promise<Output<Name>> {
  acted();
  return call(name, input, signal).finally(() => useChanges.setState((count) => count + 1));
}

export type Step = (api: Api, signal: AbortSignal) => Promise<void>;

/** Runs `step` now, and `interval` after each run ends, while connected and in sight. A new `step` starts afresh. */
export function useRepeat(step: Step | undefined, interval: number, { evenHidden = false } = {}): void {
  const api = useConnection(({ status, api }) => (status === 'connected' ? api : undefined));
  const changes = useChanges();
  useEffect(() => {
    if (!api || !step) return;
    const controller = new AbortController();
    let timer: number | undefined;
    const run = async (wanted: boolean): Promise<void> => {
      const began = performance.now();
      if (wanted) await step(api, controller.signal);
      if (controller.signal.aborted || interval === Infinity) return;
      const rest = Math.min((performance.now() - began) * REST_FACTOR, LONGEST_REST);
      timer = window.setTimeout(() => void run(evenHidden || !document.hidden), Math.max(interval, rest));
    };
    void run(true);
    return () => {
      controller.abort();
      clearTimeout(timer);
    };
  }, [api, step, interval, evenHidden, changes]);
}

/** What to show for a failed step. Nothing if it was abandoned, or if the connection's own banner says it all. */
export function failureOf(error: unknown, signal: AbortSignal): string | undefined {
  return signal.aborted || useConnection.getState().status !== 'connected' ? undefined : messageOf(error);
}

export interface Polled<Data> {
  /** The last answer, which stays until the next one comes. */
  data?: Data;
  /** When it came, by `performance.now`. */
  time?: number;
  error?: string;
}

/** Without an `input` it asks nothing. */
export function usePoll<Name extends CallName>(
  name: Name,
  input: Input<Name> | undefined,
  interval = 1000,
): Polled<Output<Name>> {
  const inputText = JSON.stringify(input);
  const ask = useCallback<Ask<Output<Name>>>(
    (api, signal) => api.call(name, JSON.parse(inputText) as Input<Name>, signal),
    [name, inputText],
  );
  return useAnswer(input && ask, interval);
}

export type Ask<Data> = (api: Api, signal: AbortSignal) => Promise<Data>;

/** Polls with `ask`, which may take several calls. */
export function useAnswer<Data>(ask: Ask<Data> | undefined, interval: number): Polled<Data> {
  const [polled, setPolled] = useState<Polled<Data>>({});
  const step = useCallback<Step>(
    async (api, signal) => {
      try {
        const data = await ask!(api, signal);
        const time = performance.now();
        showInTurn(() => setPolled({ data, time }));
      } catch (thrown) {
        const error = failureOf(thrown, signal);
        if (error) showInTurn(() => setPolled({ error }));
      }
    },
    [ask],
  );
  useRepeat(ask && step, interval);
  return polled;
}

/**
 * For a costly call whose input follows a drag. One is made at a time, and the inputs that pass meanwhile are left out. The last
 * answer stays until the next has come.
 */
export function useLatest<Name extends CallName>(
  name: Name,
  input: Input<Name> | undefined,
): Polled<Output<Name>> & { isFresh: boolean } {
  const wanted = JSON.stringify(input);
  const isAsking = useRef(false);
  const [answer, setAnswer] = useState<Polled<Output<Name>> & { to?: string }>({});
  const isConnected = useConnection(({ status }) => status === 'connected');
  useEffect(() => {
    if (!wanted || !isConnected || isAsking.current || wanted === answer.to) return;
    isAsking.current = true;
    void call(name, JSON.parse(wanted) as Input<Name>)
      .finally(() => (isAsking.current = false))
      .then(
        (data) => setAnswer({ to: wanted, data }),
        (error: unknown) => setAnswer(({ data }) => ({ to: wanted, data, error: messageOf(error) })),
      );
  }, [name, wanted, isConnected, answer]);
  return input ? { ...answer, isFresh: wanted === answer.to } : { isFresh: true };
}
