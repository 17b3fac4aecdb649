import './rule.css';
import { X } from 'lucide-react';
import { useState, type PointerEvent, type ReactNode } from 'react';
import { plural } from '../../engine/language/index.ts';
import { startFromChart } from '../draft/actions.ts';
import type { Scales } from '../ui/Chart.tsx';
import { Button, IconButton } from '../ui/controls.tsx';
import { formatNumber } from '../ui/format.ts';
import { drawRule, type Rule } from './use-rule.ts';

/** A round step, about a hundredth of the distance. */
export const stepFor = (distance: number): number => 10 ** Math.floor(Math.log10(distance / 50 || 1));

/** The line, which the pointer can drag, and a mark at each match. The keyboard has the bar. */
export function RuleOverlay({ rule: { threshold, matches = [] }, plot }: { rule: Rule; plot: Scales }): ReactNode {
  const { min = 0, max = 1 } = plot.scales.y!;
  const inSight = (value: number): number => Math.min(max, Math.max(min, value));
  function drag({ currentTarget, pointerId, clientY }: PointerEvent): void {
    if (!currentTarget.hasPointerCapture(pointerId)) return;
    const [value, step] = [
      inSight(plot.posToVal(clientY - plot.over.getBoundingClientRect().top, 'y')),
      stepFor(max - min),
    ];
    drawRule({ ...threshold, limit: Number((Math.round(value / step) * step).toPrecision(12)) }, 'replace');
  }
  const top = plot.valToPos(inSight(threshold.limit), 'y');
  return (
    <>
      <div className="beyond" style={threshold.side === 'above' ? { top: 0, height: top } : { top, bottom: 0 }} />
      {matches.map(([time], index) => (
        <div key={index} className="match-mark" style={{ left: plot.valToPos(time, 'x') }} />
      ))}
      <div
        className="threshold"
        style={{ top }}
        onPointerDown={(event) => {
          // Otherwise the chart would take it for the start of a stretch.
          event.preventDefault();
          event.currentTarget.setPointerCapture(event.pointerId);
        }}
        onPointerMove={drag}
      >
        <span className="number">{formatNumber(threshold.limit)}</span>
      </div>
    </>
  );
}

interface BarProps {
  rule: Rule;
  field: string;
  step: number;
  isMarking: boolean;
  onMarking: (isMarking: boolean) => void;
}

export function RuleBar({ rule, field, step, isMarking, onMarking }: BarProps): ReactNode {
  const { threshold, matches, isFresh, note } = rule;
  // What is on the way to a number, such as a lone minus, stays as it is typed.
  const [typed, setTyped] = useState<string>();
  const count = matches?.reduce((sum, [, each]) => sum + each, 0);
  return (
    <div className="row rule-bar" role="group" aria-label="Rule" aria-busy={!isFresh}>
      <select
        aria-label="Side"
        value={threshold.side}
        onChange={({ target }) => drawRule({ ...threshold, side: target.value as 'above' })}
      >
        <option value="above">Above</option>
        <option value="below">Below</option>
      </select>
      <input
        type="number"
        aria-label="Threshold"
        autoFocus
        step="any"
        value={typed !== undefined && (!typed || Number(typed) === threshold.limit) ? typed : threshold.limit}
        onBlur={() => setTyped(undefined)}
        onChange={({ target }) => {
          setTyped(target.value);
          if (target.value) drawRule({ ...threshold, limit: target.valueAsNumber }, 'replace');
        }}
        onKeyDown={(event) => {
          const sign = { ArrowUp: 1, ArrowDown: -1 }[event.key];
          if (!sign) return;
          event.preventDefault();
          setTyped(undefined);
          drawRule({ ...threshold, limit: Number((threshold.limit + sign * step).toPrecision(12)) }, 'replace');
        }}
      />
      <span className="muted">for</span>
      <input
        aria-label="For at least"
        placeholder="0s"
        spellCheck={false}
        value={threshold.lasts ?? ''}
        onChange={({ target }) => drawRule({ ...threshold, lasts: target.value || undefined }, 'replace')}
      />
      <Button aria-pressed={isMarking} onClick={() => onMarking(!isMarking)}>
        Mark an incident
      </Button>
      <span className="grow small" role="status">
        {note?.replace(/^line \d+, column \d+: /, '') ??
          (count !== undefined && <strong>{plural(count, 'match', 'matches')}</strong>)}
      </span>
      <Button
        look="primary"
        onClick={() => startFromChart(`${field} ${threshold.side}`, rule.subscription, rule.range)}
      >
        Open as a draft
      </Button>
      <IconButton icon={X} label="Remove the rule" onClick={() => drawRule(undefined)} />
    </div>
  );
}

/** For those who do not drag. */
export function IncidentForm({
  shown,
  onMark,
}: {
  shown: [number, number];
  onMark: (from: number, to: number) => void;
}): ReactNode {
  const local = (time: number): string =>
    new Date(time - new Date(time).getTimezoneOffset() * 60_000).toISOString().slice(0, 19);
  return (
    <form
      className="row rule-bar"
      aria-label="Incident"
      onSubmit={(event) => {
        event.preventDefault();
        const [from, to] = [...new FormData(event.currentTarget).values()].map((text) => Date.parse(text as string));
        onMark(from!, to! + 999);
      }}
    >
      <span className="muted small">Drag across it, or give its times:</span>
      {['From', 'To'].map((name, at) => (
        <input
          key={name}
          name={name}
          aria-label={name}
          type="datetime-local"
          step={1}
          required
          defaultValue={local(shown[at]!)}
        />
      ))}
      <Button type="submit">Mark</Button>
    </form>
  );
}
