import './overview.css';
import { Radar } from 'lucide-react';
import { useMemo, type ReactNode } from 'react';
import type { AlignedData } from 'uplot';
import type { Output } from '../../sdk/api/index.ts';
import { describeValue, plural } from '../../engine/language/index.ts';
import { hrefOf } from '../navigation/route.ts';
import { usePoll, type Polled } from '../connection/calls.ts';
import { brokerNow } from '../connection/connection.ts';
import { showTopic } from '../sources/choices.ts';
import { Chart } from '../ui/Chart.tsx';
import { SimulatedBadge } from '../ui/controls.tsx';
import { Preview } from '../ui/DataView.tsx';
import { formatAgo, formatBytes, formatCount, formatNumber, formatRate } from '../ui/format.ts';
import { Card, Listing } from '../ui/Listing.tsx';
import { Empty, Loading, Pending } from '../ui/states.tsx';
import { Troubles } from './Troubles.tsx';

type Pulse = Output<'broker.pulse'>;

const LINES = ['Events', 'Matches'];
const SMOOTHING = 5;

const sum = (numbers: number[]): number => numbers.reduce((total, each) => total + each, 0);

/** Collectors publish every few seconds, which second by second draws a saw. */
const smoothed = (rates: number[]): number[] =>
  rates.map((_rate, index) => {
    const last = rates.slice(Math.max(0, index + 1 - SMOOTHING), index + 1);
    return Math.round((10 * sum(last)) / last.length) / 10;
  });

function Figure({
  title,
  value,
  note,
  view,
}: {
  title: string;
  value?: string;
  note?: string;
  view: string;
}): ReactNode {
  return (
    <a className="card figure" href={hrefOf(view)}>
      <span className="muted small clip">{title}</span>
      <strong className="number">{value ?? '…'}</strong>
      <span className="muted small clip">{note ?? '\u00a0'}</span>
    </a>
  );
}

function Traffic({ data: pulse, error }: Polled<Pulse>): ReactNode {
  const data = useMemo(
    (): AlignedData | undefined => pulse && [pulse.times, smoothed(pulse.events), smoothed(pulse.matches)],
    [pulse],
  );
  return (
    <Card title="Traffic" note="a second, over the last ten minutes" className="traffic">
      {!data ? (
        <Pending what="the traffic" error={error} />
      ) : data[0].length < 2 ? (
        <Loading what="Counting the first seconds" />
      ) : (
        <Chart area label="Events and matches a second" names={LINES} data={data} />
      )}
    </Card>
  );
}

function RecentMatches({ data: pulse, error }: Polled<Pulse>): ReactNode {
  return (
    <Card title="Recent matches" className="recent">
      {!pulse ? (
        <Pending what="the matches" error={error} />
      ) : pulse.recent.length ? (
        <ul className="scroll feed">
          {pulse.recent.map(({ id, subscription, key, time, fields, cleared, simulated }) => (
            <li key={id}>
              <a href={hrefOf('detection', subscription, id)}>
                <span className="row">
                  <strong className="clip">{subscription}</strong>
                  {simulated && <SimulatedBadge />}
                  <span className="grow" />
                  <span className="muted small number">{formatAgo(time, brokerNow())}</span>
                </span>
                <span className="muted small clip">
                  {[
                    key,
                    cleared && 'cleared',
                    ...Object.entries(fields).map(([name, value]) => `${name} ${describeValue(value)}`),
                  ]
                    .filter(Boolean)
                    .join(' · ')}
                </span>
              </a>
            </li>
          ))}
        </ul>
      ) : (
        <Empty icon={Radar} title="No match yet">
          <p>
            They show here as patterns fire. <a href={hrefOf('start')}>Make your first one</a>.
          </p>
        </Empty>
      )}
    </Card>
  );
}

function BusiestTopics(): ReactNode {
  const { data: topics, error } = usePoll('topics.list', { order: 'rate', limit: 20 }, 5000);
  return (
    <Listing
      title="Busiest topics"
      className="busiest"
      items={topics}
      error={error}
      none="No events that you may read have come yet."
      columns={[['Topic'], ['Last value'], ['Rate', 76], ['Events', 84]]}
      row={({ topic, preview, rate, count, simulated }) => (
        <tr key={topic}>
          <td>
            <span className="row">
              <button type="button" className="link clip" title={topic} onClick={() => showTopic(topic)}>
                {topic}
              </button>
              {simulated && <SimulatedBadge topic={topic} />}
            </span>
          </td>
          <td>
            <Preview text={preview} />
          </td>
          <td className="number">{formatRate(rate)}</td>
          <td className="number muted">{formatCount(count)}</td>
        </tr>
      )}
    />
  );
}

export function Overview(): ReactNode {
  const pulse = usePoll('broker.pulse', {});
  const { data: metrics } = usePoll('broker.metrics', {}, 2000);
  const { data: subscriptions } = usePoll('subscriptions.list', {}, 3000);
  const { data: tree } = usePoll('topics.tree', { limit: 1 }, 5000);
  const cluster = usePoll('cluster.status', {}, 3000).data?.cluster;
  const nodes = cluster?.nodes.flatMap(({ figures }) => figures ?? []);
  const total = (name: string): number =>
    sum(metrics?.find((each) => each.name === `tocsin_${name}`)?.samples.map(({ value }) => value) ?? []);
  // An account that may not read every topic is given none.
  const hasTotals = metrics?.some(({ name }) => name === 'tocsin_memory_bytes') ?? true;
  const { events, matches } = pulse.data ?? {};
  const running = subscriptions?.filter(({ state }) => state === 'running');
  return (
    <div className="cards overview">
      <div className="figures">
        <Figure
          view="sources"
          title="Events a second"
          value={events && formatNumber(smoothed(events.slice(-SMOOTHING)).at(-1) ?? 0)}
          note={tree && `on ${plural(tree.topicCount, 'topic')}`}
        />
        <Figure
          view="detection"
          title="Matches, last minute"
          value={matches && formatCount(Math.round(sum(matches.slice(-60))))}
          note={pulse.data && `${formatCount(pulse.data.matchCount)} since the start`}
        />
        <Figure
          view="detection"
          title="Running subscriptions"
          value={running && formatCount(running.length)}
          note={running && `${plural(sum(running.map(({ keyCount }) => keyCount)), 'key')} waiting`}
        />
        {hasTotals && (
          <Figure
            view="delivery"
            title="Clients"
            value={metrics && formatCount(nodes ? sum(nodes.map(({ clients }) => clients)) : total('clients'))}
            note={metrics && `${plural(total('queue_events'), 'event')} in queues`}
          />
        )}
        {hasTotals && (
          <Figure
            view="services"
            title={cluster ? "This node's memory" : 'Memory'}
            value={metrics && formatBytes(total('memory_bytes'))}
            note={metrics && `${plural(total('history_events'), 'event')} in history`}
          />
        )}
      </div>
      <Traffic {...pulse} />
      <Troubles metrics={metrics} subscriptions={subscriptions} cluster={cluster} />
      <BusiestTopics />
      <RecentMatches {...pulse} />
    </div>
  );
}
