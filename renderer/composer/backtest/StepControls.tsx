import { ChevronLeft, ChevronRight, ChevronsLeft, ChevronsRight, Pause, Play } from 'lucide-react';
import { useEffect, useState, type ReactNode } from 'react';
import type { BacktestResult } from '../../../broker/features/analysis/api/index.ts';
import { Button, IconButton } from '../../ui/controls.tsx';
import type { Backtest } from './use-backtest.ts';

const PLAY_PAUSE = 700;

export function StepControls({ result, backtest }: { result: BacktestResult; backtest: Backtest }): ReactNode {
  const { firstStep: first, eventCount: last } = result;
  const { position, goTo } = backtest;
  const shown = backtest.step.data?.step;
  const step = position && 'step' in position ? position.step : (shown ?? first);
  const [playing, setPlaying] = useState(false);
  const plays = playing && step < last;
  useEffect(() => {
    if (!plays || shown !== step) return;
    const timer = setTimeout(() => goTo({ step: step + 1 }), PLAY_PAUSE);
    return () => clearTimeout(timer);
  }, [plays, shown, step, goTo]);

  // Never `disabled`, which would drop the keyboard's focus at either end.
  const toStep = (next: number): object => ({
    'aria-disabled': next < first || next > last,
    onClick: () => next >= first && next <= last && goTo({ step: next }),
  });
  const toMatch = (way: 'previous' | 'next'): object => {
    const stop = shown === step ? backtest.step.data?.[way] : undefined;
    return { 'aria-disabled': !stop, onClick: () => stop && goTo(stop) };
  };
  function leave(): void {
    goTo(undefined);
    requestAnimationFrame(() => document.getElementById('step-through')?.focus());
  }
  const words = step === last ? 'The end' : `Event ${(step + 1).toLocaleString('en')} of ${last.toLocaleString('en')}`;
  return (
    <div className="row grow" role="group" aria-label="Stepping" onKeyDown={({ key }) => key === 'Escape' && leave()}>
      <span className="number">
        <IconButton icon={ChevronsLeft} label="Previous match" {...toMatch('previous')} />
        <IconButton icon={ChevronLeft} label="Previous event" {...toStep(step - 1)} />
        <IconButton icon={plays ? Pause : Play} label={plays ? 'Pause' : 'Play'} onClick={() => setPlaying(!plays)} />
        <IconButton icon={ChevronRight} label="Next event" {...toStep(step + 1)} />
        <IconButton icon={ChevronsRight} label="Next match" {...toMatch('next')} />
      </span>
      <input
        type="range"
        className="grow"
        aria-label="Step"
        aria-valuetext={words}
        autoFocus={!(position && 'match' in position)}
        min={first}
        max={last}
        value={step}
        onChange={({ target }) => goTo({ step: target.valueAsNumber })}
      />
      <span className="muted small number place">{words}</span>
      <Button onClick={leave}>Back to editing</Button>
    </div>
  );
}
