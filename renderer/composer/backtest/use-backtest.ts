import { useCallback, useEffect, useRef, useState } from 'react';
import type { BacktestResult, BacktestStep } from '../../../broker/features/analysis/api/index.ts';
import { NEWEST_EVENTS, NotFoundError } from '../../../sdk/api/index.ts';
import { failureOf, useRepeat, type Polled, type Step } from '../../connection/calls.ts';
import { useDraft } from '../../draft/draft.ts';
import { useSettled } from '../../draft/problems.ts';
import { readAgain, readyId, useRange, useSource } from '../../draft/backtest-source.ts';
import type { Range } from '../../ui/range.ts';

/** A backtest of history follows new events by itself only while it is this small, and so costs the broker little. */
const MOST_FOLLOWED = 5000;
const FOLLOW_EVERY = 3000;
/** A longer one shows what it has after each of these. */
const SECONDS = 0.5;

/** Where the user stands in a backtest. `match` is the one whose events are shown in their places. */
export type Position = { step: number; match?: string } | { time: number };

export interface Backtest extends Polled<BacktestResult> {
  /** The result is of this very draft and data. */
  fresh: boolean;
  /** Set while a long one goes on. What it has found by then stays. */
  stop?: () => void;
  runAgain: () => void;
  setPlot: (field: string) => void;
  /** Set while stepping. */
  position?: Position;
  step: Polled<BacktestStep>;
  goTo: (position: Position | undefined) => void;
}

type Asked = { text?: string; file?: string; range?: Range; round?: number };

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
  const range = useRange();
  const isStopped = useRef(false);
  const finished = useRef<string>(null);
  const settled = useSettled(text);
  const [plot, setPlot] = useState<string>();
  const [round, setRound] = useState(0);
  const [position, goTo] = useState<Position>();
  const [polled, setPolled] = useState<Polled<BacktestResult> & Asked & { goesOn?: boolean }>({});
  useEffect(() => useDraft.subscribe((now, before) => now.text === before.text || goTo(undefined)), []);
  useEffect(() => useSource.subscribe(() => goTo(undefined)), []);
  useEffect(() => () => goTo(undefined), [range]);

  const run = useCallback<Step>(
    async (api, signal) => {
      const asked = { text: settled, file, range, round };
      const part = file ? { file } : range.from ? range : { last: NEWEST_EVENTS };
      // A range may take long, so it is not run again just because stepping has ended, or something was saved.
      const key = JSON.stringify([asked, plot]);
      if (part === range && finished.current === key) return;
      [isStopped.current, finished.current] = [false, null];
      try {
        let data = await api.call('backtests.run', { text: settled, plot, seconds: SECONDS, ...part }, signal);
        while (data.more && !isStopped.current) {
          setPolled({ ...asked, data, goesOn: true });
          data = await api.call('backtests.resume', { id: data.id, seconds: SECONDS }, signal);
        }
        setPolled({ ...asked, data });
        finished.current = key;
      } catch (thrown) {
        if (thrown instanceof NotFoundError && file) return readAgain();
        const error = failureOf(thrown, signal);
        if (error) setPolled({ ...asked, error });
      }
    },
    [settled, file, range, plot, round],
  );
  const hasData = !source || file !== undefined;
  const { data, error } = hasData && polled.file === file ? polled : ({} as Polled<BacktestResult>);
  const isOfThis =
    sound && polled.text === text && JSON.stringify(polled.range) === JSON.stringify(range) && polled.round === round;
  const follows = !source && !range.from && !error && (data?.eventCount ?? 0) <= MOST_FOLLOWED;
  useRepeat(sound && hasData && settled === text && !position ? run : undefined, follows ? FOLLOW_EVERY : Infinity);
  return {
    ...{ data, error, setPlot, position, goTo },
    fresh: isOfThis && !polled.goesOn && data !== undefined,
    stop: isOfThis && polled.goesOn ? () => (isStopped.current = true) : undefined,
    runAgain: () => (goTo(undefined), setRound(round + 1)),
    step: useStep(data?.id, position),
  };
}
