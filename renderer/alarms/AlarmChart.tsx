import { useCallback, useMemo, type ReactNode } from 'react';
import { useAnswer, type Ask } from '../connection/calls.ts';
import { linesOf } from '../sources/FieldChart.tsx';
import { useSeries } from '../sources/use-series.ts';
import { Chart } from '../ui/Chart.tsx';
import { Pending } from '../ui/states.tsx';
import { trace, type Traced } from './leads.ts';

function Values({ choice, field }: Required<Traced>): ReactNode {
  const { points, span, width, progress, error } = useSeries(choice, field, "'all'");
  const data = useMemo(() => points?.length && linesOf(points, width).data, [points, width]);
  if (points && !data && progress === undefined)
    return <p className="muted small">History has no recent {field} for it.</p>;
  return (
    <div className="alarm-chart">
      {data ? (
        <Chart label={`Chart of ${field}`} names={[field]} data={data} span={span} banded={!!width} />
      ) : (
        <Pending what="the chart" error={error} />
      )}
    </div>
  );
}

/** The number that the alarm's pattern tests, for its key. Nothing if its events have none. */
export function AlarmChart({ id }: { id: string }): ReactNode {
  const ask = useCallback<Ask<Traced>>((_api, signal) => trace(id, signal), [id]);
  const { data, error } = useAnswer(ask, Infinity);
  if (error) return <p className="muted small">It has no chart. {error}</p>;
  return data?.field !== undefined && <Values choice={data.choice} field={data.field} />;
}
