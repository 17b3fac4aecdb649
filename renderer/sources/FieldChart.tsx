import { X } from 'lucide-react';
import { useCallback, useMemo, useRef, useState, type ReactNode } from 'react';
import type { AlignedData } from 'uplot';
import type { FieldInfo, Output } from '../../sdk/api/index.ts';
import { failureOf, useRepeat, type Step } from '../connection/calls.ts';
import { Chart, LINE_COLOURS } from '../ui/Chart.tsx';
import { IconButton } from '../ui/controls.tsx';
import { Pending } from '../ui/states.tsx';
import type { EventChoice } from './choices.ts';

const MAX_POINTS = 3000;
/** Past this many a second, the chart shows a sample. */
const MOST_PER_POLL = 300;

type Point = Output<'events.series'>['points'][number];

/** With more lines than colours, those that have the most points are drawn. */
function linesOf(points: Point[]): { names: string[]; data: AlignedData; all: number } {
  const counts = new Map<string, number>();
  for (const { line } of points) counts.set(line, (counts.get(line) ?? 0) + 1);
  const busiest = [...counts].sort((a, b) => b[1] - a[1] || (a[0] < b[0] ? -1 : 1)).slice(0, LINE_COLOURS.length);
  const names = busiest.map(([name]) => name).sort();
  const drawn = points.filter(({ line }) => names.includes(line)).sort((a, b) => a.time - b.time);
  const values = names.map((name) => drawn.map(({ line, value }) => (line === name ? value : null)));
  return { names, data: [drawn.map(({ time }) => time), ...values], all: counts.size };
}

interface Props {
  choice: EventChoice;
  field: string;
  fields: FieldInfo[];
  onClose: () => void;
}

export function FieldChart({ choice: { topic, source, when }, field, fields, onClose }: Props): ReactNode {
  const texts = fields.filter(({ type }) => type === 'text').map(({ name }) => name);
  // A reading with one text field beside it is nearly always of the thing that the field names.
  const [by, setBy] = useState(texts.length === 1 && !/[#+]/.test(topic) ? texts[0]! : '$topic');
  const [{ points, error }, setSeries] = useState<{ points?: Point[]; error?: string }>({});
  const cursor = useRef<{ asked: string; after: number }>(null);
  const step = useCallback<Step>(
    async (api, signal) => {
      const asked = JSON.stringify([when, by]);
      const after = cursor.current?.asked === asked ? cursor.current.after : undefined;
      try {
        const limit = after === undefined ? MAX_POINTS : MOST_PER_POLL;
        const answer = await api.call('events.series', { topic, source, when, value: field, by, after, limit }, signal);
        cursor.current = { asked, after: answer.newest };
        if (after === undefined) setSeries(answer);
        else if (answer.points.length)
          setSeries((old) => ({ points: [...(old.points ?? []), ...answer.points].slice(-MAX_POINTS) }));
      } catch (thrown) {
        const error = failureOf(thrown, signal);
        if (error) setSeries({ error });
      }
    },
    [topic, source, when, field, by],
  );
  useRepeat(step, 1000);
  const lines = useMemo(() => points && linesOf(points), [points]);
  return (
    <section className="field-chart" aria-label={`Chart of ${field}`}>
      <div className="row">
        <strong className="clip">{field}</strong>
        <span className="muted small grow clip">
          {lines && lines.all > lines.names.length && `the busiest ${lines.names.length} of ${lines.all} lines`}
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
        <IconButton icon={X} label="Close the chart" onClick={onClose} />
      </div>
      {!lines ? (
        <Pending what="the values" error={error} />
      ) : lines.names.length ? (
        <Chart label={`The last ${points!.length} values of ${field}`} names={lines.names} data={lines.data} />
      ) : (
        <p className="empty">No event in history has a number there.</p>
      )}
    </section>
  );
}
