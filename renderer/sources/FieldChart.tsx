import { X } from 'lucide-react';
import { useMemo, useState, type ReactNode } from 'react';
import type { AlignedData } from 'uplot';
import type { FieldInfo } from '../../sdk/api/index.ts';
import { describeDuration, plural } from '../../engine/language/index.ts';
import { useRole } from '../connection/connection.ts';
import { useParameter } from '../navigation/route.ts';
import { Chart, LINE_COLOURS } from '../ui/Chart.tsx';
import { Button, IconButton } from '../ui/controls.tsx';
import { formatShare, withLocalTimes } from '../ui/format.ts';
import { isoOf } from '../ui/range.ts';
import { Loading, Pending } from '../ui/states.tsx';
import { toast } from '../ui/toast.ts';
import { IncidentForm, RuleBar, RuleOverlay, stepFor } from './RuleOnChart.tsx';
import { firstThreshold, thresholdFor } from './threshold.ts';
import { drawRule, useRule } from './use-rule.ts';
import type { Point } from './buckets.ts';
import { chooseRange, type EventChoice } from './choices.ts';
import { useSeries } from './use-series.ts';

/** With more lines than colours, those that have the most points are drawn. */
export function linesOf(
  points: Point[],
  width: number | undefined,
): { names: string[]; data: AlignedData; all: number } {
  const counts = new Map<string, number>();
  for (const { line, count = 1 } of points) counts.set(line, (counts.get(line) ?? 0) + count);
  const busiest = [...counts].sort((a, b) => b[1] - a[1] || (a[0] < b[0] ? -1 : 1)).slice(0, LINE_COLOURS.length);
  const names = busiest.map(([name]) => name).sort();
  const drawn = points.filter(({ line }) => names.includes(line)).sort((a, b) => a.time - b.time);
  // Buckets of one time share a place, so that the legend can give all their values at once.
  const places: Point[][] = [];
  for (const point of drawn) {
    if (width && places.at(-1)?.[0]!.time === point.time) places.at(-1)!.push(point);
    else places.push([point]);
  }
  const values = (width ? (['value', 'min', 'max'] as const) : (['value'] as const)).flatMap((part) =>
    names.map((name) => places.map((place) => place.find(({ line }) => line === name)?.[part] ?? null)),
  );
  return { names, data: [places.map(([first]) => first!.time), ...values], all: counts.size };
}

/** To whole seconds, as the dialog for exact times has them. */
function narrow(from: number, to: number): void {
  chooseRange({ from: isoOf(Math.floor(from / 1000) * 1000), to: isoOf(Math.floor(to / 1000 + 1) * 1000) });
}

interface Props {
  choice: EventChoice;
  field: string;
  fields: FieldInfo[];
  onClose: () => void;
}

export function FieldChart({ choice, field, fields, onClose }: Props): ReactNode {
  // A time would give each value a line of its own.
  const texts = fields
    .filter(({ type, sample }) => type === 'text' && !/^\d{4}-\d\d-\d\d/.test(sample as string))
    .map(({ name }) => name);
  // A reading with one text field beside it is nearly always of the thing that the field names.
  const [usual] = useState(texts.length === 1 && !/[#+]/.test(choice.topic) ? texts[0]! : '$topic');
  const [by = usual, setBy] = useParameter('by');
  const { points, span, width, progress, notes = [], error } = useSeries(choice, field, by);
  const lines = useMemo(() => points && linesOf(points, width), [points, width]);
  const times = lines?.data[0];
  const shown: [number, number] | undefined =
    span ?? (times?.length ? [times[0]!, times[times.length - 1]!] : undefined);
  const isAnalyst = useRole('analyst');
  const rule = useRule({ choice, field, by }, isAnalyst ? shown : undefined);
  const [isMarking, setMarking] = useState(false);
  function mark(from: number, to: number): void {
    // A bucket counts if any of it is in the stretch.
    const threshold = thresholdFor(points!, from - (width ?? 1) + 1, to);
    if (!threshold) return toast({ kind: 'notice', title: 'Mark a stretch that has some of the values, and not all' });
    drawRule(threshold);
    setMarking(false);
  }
  const values = rule && points?.map(({ value }) => value);
  const what = width ? `mean and range per ${describeDuration(width)}` : `last ${plural(points?.length ?? 0, 'value')}`;
  // The list says that of the same range.
  const own = notes.filter((note) => !note.startsWith('Events are kept'));
  const facts = [
    progress === undefined ? points?.length && what : `reading, ${formatShare(progress)}…`,
    lines && lines.all > lines.names.length && `the busiest ${lines.names.length} of ${lines.all} lines`,
  ].filter(Boolean);
  return (
    <section className="field-chart" aria-label={`Chart of ${field}`}>
      <div className="row">
        <strong className="clip">{field}</strong>
        <span className="muted small grow clip" title={facts.join(' · ')}>
          {facts.join(' · ')}
        </span>
        <select aria-label="One line for each" value={by} onChange={({ target }) => setBy(target.value)}>
          <option value="$topic">A line for each topic</option>
          <option value="$source">A line for each source</option>
          {texts.map((name) => (
            <option key={name} value={name}>
              A line for each {name}
            </option>
          ))}
          <option value="'all'">One line</option>
        </select>
        {isAnalyst && !rule && (
          <Button disabled={!points?.length} onClick={() => drawRule(firstThreshold(points!))}>
            Draw a rule
          </Button>
        )}
        <IconButton icon={X} label="Close the chart" onClick={onClose} />
      </div>
      {rule && isAnalyst && (
        <RuleBar
          {...{ rule, field, isMarking }}
          step={stepFor(values?.length ? Math.max(...values) - Math.min(...values) : 50)}
          onMarking={setMarking}
        />
      )}
      {rule && isMarking && shown && <IncidentForm shown={shown} onMark={mark} />}
      {!lines ? (
        <Pending what="the values" error={error} />
      ) : lines.names.length ? (
        <Chart
          label={`The ${what} of ${field}`}
          {...lines}
          span={span}
          banded={!!width}
          onNarrow={rule && isMarking ? mark : narrow}
          overlay={rule && ((plot) => <RuleOverlay rule={rule} plot={plot} />)}
        />
      ) : progress === undefined ? (
        <p className="empty">No event {span ? 'in this range' : 'that was read'} has a number there.</p>
      ) : (
        <Loading what="Reading the range" />
      )}
      {own.length > 0 && <p className="note muted small">{withLocalTimes(own.join(' '))}</p>}
    </section>
  );
}
