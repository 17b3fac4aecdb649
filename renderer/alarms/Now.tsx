import { CircleCheck, Compass, SearchX } from 'lucide-react';
import { useCallback, useMemo, useState, type ReactNode } from 'react';
import { SEVERITIES, plural, type Severity } from '../../engine/language/index.ts';
import type { Input, Output } from '../../sdk/api/index.ts';
import { useAnswer, usePoll, type Ask } from '../connection/calls.ts';
import { changeQuery, hrefOf, useOption, useRoute, useSearch } from '../navigation/route.ts';
import { SearchBox } from '../ui/controls.tsx';
import { formatCount } from '../ui/format.ts';
import { Empty, Pending } from '../ui/states.tsx';
import { Tabs } from '../ui/Tabs.tsx';
import { AlarmDetail } from './AlarmDetail.tsx';
import { AlarmList, firstStretch } from './AlarmList.tsx';
import { SeverityMark } from './marks.tsx';

type Listed = Output<'alarms.list'>;
type Filter = Pick<Input<'alarms.list'>, 'search' | 'severity' | 'state'>;

const STATES = { all: 'All', unanswered: 'Unanswered', active: 'Active', shelved: 'Shelved' };

function Tally({
  listed,
  least,
  onChoose,
}: {
  listed: Listed;
  least?: Severity;
  onChoose: (least?: Severity) => void;
}): ReactNode {
  return (
    <div className="tally" role="group" aria-label="Active alarms by severity">
      {SEVERITIES.map((severity) => (
        <button
          key={severity}
          type="button"
          className="card"
          title={`Show only what is ${severity} or worse`}
          aria-pressed={severity === least}
          onClick={() => onChoose(severity === least ? undefined : severity)}
        >
          <SeverityMark severity={severity} loud={listed.unanswered[severity] > 0} />
          <strong className="number">{formatCount(listed.active[severity])}</strong>
          <span className="muted small clip">{formatCount(listed.unanswered[severity])} unanswered</span>
        </button>
      ))}
    </div>
  );
}

/** A match may wait for an answer, and escalate, though it has raised no alarm. */
function AlsoWaiting(): ReactNode {
  const { open = 0, dead = 0 } = usePoll('inbox.count', {}, 3000).data ?? {};
  if (!open && !dead) return null;
  return (
    <p className="row wrap small also">
      {open > 0 && (
        <a href={hrefOf('alarms', 'matches')}>{plural(open, 'open match', 'open matches')} sent to people</a>
      )}
      {dead > 0 && <a href={hrefOf('alarms', 'log')}>{plural(dead, 'dead letter')}</a>}
    </p>
  );
}

function NoAlarms(): ReactNode {
  const { data: subscriptions, error } = usePoll('subscriptions.list', {}, 5000);
  if (!subscriptions && !error) return <Pending what="the alarms" />;
  if (subscriptions?.length === 0)
    return (
      <Empty icon={Compass} title="Nothing is being watched yet">
        <p>Alarms come from subscriptions. Send a first event and draw a pattern, or run a simulated example.</p>
        <a className="button primary" href={hrefOf('start')}>
          Get started
        </a>
      </Empty>
    );
  return (
    <Empty icon={CircleCheck} title="No alarms">
      <p>A state, a silence or a window raises one. So does any other pattern whose notify has a severity.</p>
    </Empty>
  );
}

export function Now(): ReactNode {
  const [, , opened] = useRoute();
  const [search] = useSearch();
  const [severity] = useOption('severity', SEVERITIES);
  const [state] = useOption('state', ['unanswered', 'active', 'shelved']);
  const filter = useMemo<Filter>(() => ({ search, severity, state }), [search, severity, state]);
  const [{ offset, limit }, setStretch] = useState(firstStretch);
  const [stretched, setStretched] = useState(filter);
  if (stretched !== filter) {
    setStretched(filter);
    setStretch(firstStretch());
  }
  // An answer carries what was asked, since it stays on show while the list is scrolled or narrowed.
  const ask = useCallback<Ask<Listed & { offset: number; filter: Filter }>>(
    async (api, signal) => ({
      ...(await api.call('alarms.list', { ...filter, offset, limit }, signal)),
      offset,
      filter,
    }),
    [filter, offset, limit],
  );
  const { data, error } = useAnswer(ask, 1000);
  const isNarrowed = Object.values(data?.filter ?? {}).some(Boolean);
  const narrow = (changes: Filter): void => changeQuery(changes, 'search' in changes ? 'replace' : 'push');
  return (
    <>
      <div className="cards now">
        {data && <Tally listed={data} least={filter.severity} onChoose={(severity) => narrow({ severity })} />}
        <section className="card" aria-label="Alarm list">
          <div className="bar">
            <Tabs
              compact
              label="Show"
              tabs={STATES}
              chosen={filter.state ?? 'all'}
              onChoose={(state) => narrow({ state: state === 'all' ? undefined : state })}
            />
            <span className="muted small grow clip">
              {data && plural(data.total, 'alarm')}
              {filter.severity && `, ${filter.severity} or worse`}
            </span>
            <SearchBox label="Search" maxLength={200} value={filter.search} onText={(search) => narrow({ search })} />
          </div>
          {!data ? (
            <Pending what="the alarms" error={error} />
          ) : data.total ? (
            <AlarmList
              key={JSON.stringify(data.filter)}
              alarms={data.alarms}
              offset={data.offset}
              total={data.total}
              opened={opened}
              onStretch={setStretch}
            />
          ) : isNarrowed ? (
            <Empty icon={SearchX} title="No alarm fits that" />
          ) : (
            <NoAlarms />
          )}
          <AlsoWaiting />
        </section>
      </div>
      {opened && <AlarmDetail key={opened} id={opened} />}
    </>
  );
}
