import { ChartLine, ListTree } from 'lucide-react';
import { useState, type ReactNode } from 'react';
import { describeValue, plural } from '../../engine/language/index.ts';
import { usePoll } from '../connection/calls.ts';
import { brokerNow } from '../connection/connection.ts';
import { useParameter } from '../navigation/route.ts';
import { Button } from '../ui/controls.tsx';
import { formatAgo, formatRate } from '../ui/format.ts';
import { chooseChart, type EventChoice } from './choices.ts';
import { FieldChart } from './FieldChart.tsx';
import { FieldsDialog } from './FieldsDialog.tsx';

const MOST_CHIPS = 8;

/** What is known of the chosen topics: their traffic and their fields, and the chart of one. */
export function TopicFacts({ choice }: { choice: EventChoice }): ReactNode {
  const { topic, source } = choice;
  const [charted] = useParameter('chart');
  const [listing, setListing] = useState(false);
  const { data: summary } = usePoll('topics.summary', { topic, source }, 2000);
  const numeric = summary?.fields.filter(({ type }) => type === 'number') ?? [];
  const from = summary?.sourceCount === 1 ? summary.sources[0] : plural(summary?.sourceCount ?? 0, 'source');
  return (
    <>
      <div className="topic-facts">
        <p className="muted small clip number" title={summary?.sources.join('\n')}>
          {!summary
            ? 'Loading…'
            : summary.count
              ? `${formatRate(summary.rate)} · ${plural(summary.count, 'event')} · last ${formatAgo(summary.lastSeen, brokerNow())} · from ${from}`
              : 'Nothing has been published here.'}
        </p>
        <div className="row">
          <div className="chips grow">
            {numeric.slice(0, MOST_CHIPS).map(({ name, sample }) => (
              <button
                key={name}
                type="button"
                className="chip"
                aria-pressed={name === charted}
                onClick={() => chooseChart(name === charted ? undefined : name)}
              >
                <ChartLine />
                <span className="unseen">Chart </span>
                <span className="clip">{name}</span>{' '}
                <span className="muted number" aria-hidden>
                  {describeValue(sample)}
                </span>
              </button>
            ))}
          </div>
          <Button icon={ListTree} disabled={!summary} onClick={() => setListing(true)}>
            Fields…
          </Button>
        </div>
      </div>
      {charted !== undefined && summary && (
        <FieldChart
          key={charted}
          choice={choice}
          field={charted}
          fields={summary.fields}
          onClose={() => chooseChart(undefined)}
        />
      )}
      {listing && summary && (
        <FieldsDialog topic={topic} summary={summary} onChart={chooseChart} onClose={() => setListing(false)} />
      )}
    </>
  );
}
