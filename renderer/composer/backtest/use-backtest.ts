import { useCallback, useEffect, useState } from 'react';
import type { BacktestResult, BacktestStep } from '../../../broker/features/analysis/api/index.ts';
import { NotFoundError } from '../../../sdk/api/index.ts';
import { failureOf, useRepeat, type Polled, type Step } from '../../connection/calls.ts';
import { useDraft } from '../../draft/draft.ts';
import { useSettled } from '../../draft/problems.ts';
import { readAgain, readyId, useSource } from '../../draft/backtest-source.ts';

/** A backtest of history follows new events by itself only while it is this small, and so costs the broker little. */
const MOST_FOLLOWED = 5000;
const FOLLOW_EVERY = 3000;

/** Where the user stands in a backtest. `match` is the one whose events are shown in their places. */
export type Position = { step: number; match?: string } | { time: number };

export interface Backtest extends Polled<BacktestResult> {
  /** The result is of this very draft and data. */
  fresh: boolean;
  runAgain: () => void;
  setPlot: (field: string) => void;
  /** Set while stepping. */
  position?: Position;
  step: Polled<BacktestStep>;
  goTo: (position: Position | undefined) => void;
}

function useStep(id: string | undefined, position: Position | undefined): Polled<BacktestStep> {
  const [polled, setPolled] = useState<Polled<BacktestStep> & { id?: string }>({});
  const ask = useCallback<Step>(
    async (api, signal) => {
      const where = 'time' in position! ? { time: position.time } : { step: position!.step };
      try {
        setPolled({ id, data: await api.call('backtests.step', { id: id!, ...where }, signal) });
      } catch (thrown) {
        const error = failureOf(thrown, signal);
        if (error) setPolled({ id, error });
      }
    },
    [id, position],
  );
  useRepeat(id && position ? ask : undefined, Infinity);
  return position && polled.id === id ? polled : {};
}

/** Runs the draft whenever it is `sound` and has rested for a moment. The last result stays until the next has come. */
export function useBacktest(text: string, sound: boolean): Backtest {
  const source = useSource(({ file }) => file);
  const file = readyId(source);
  const settled = useSettled(text);
  const [plot, setPlot] = useState<string>();
  const [round, setRound] = useState(0);
  const [position, goTo] = useState<Position>();
  const [polled, setPolled] = useState<Polled<BacktestResult> & { text?: string; file?: string; round?: number }>({});
  useEffect(() => useDraft.subscribe((now, before) => now.text === before.text || goTo(undefined)), []);
  useEffect(() => useSource.subscribe(() => goTo(undefined)), []);

  const run = useCallback<Step>(
    async (api, signal) => {
      const asked = { text: settled, file, round };
      try {
        setPolled({ ...asked, data: await api.call('backtests.run', { text: settled, file, plot }, signal) });
      } catch (thrown) {
        if (thrown instanceof NotFoundError && file) return readAgain();
        const error = failureOf(thrown, signal);
        if (error) setPolled({ ...asked, error });
      }
    },
    [settled, file, plot, round],
  );
  const hasData = !source || file !== undefined;
  const { data, error } = hasData && polled.file === file ? polled : ({} as Polled<BacktestResult>);
  const follows = !source && !error && (data?.eventCount ?? 0) <= MOST_FOLLOWED;
  useRepeat(sound && hasData && settled === text && !position ? run : undefined, follows ? FOLLOW_EVERY : Infinity);
  return {
    ...{ data, error, setPlot, position, goTo },
    fresh: sound && polled.text === text && polled.round === round && data !== undefined,
    runAgain: () => (goTo(undefined), setRound(round + 1)),
    step: useStep(data?.id, position),
  };
}
