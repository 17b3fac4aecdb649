import { Archive, ArchiveRestore, BellOff, ChartLine, Check, CircleHelp, List } from 'lucide-react';
import { useEffect, useRef, useState, type ReactNode } from 'react';
import type { AlarmEntry } from '../../broker/features/alerting/api/index.ts';
import { describeValue } from '../../engine/language/index.ts';
import { gistOf, type Output } from '../../sdk/api/index.ts';
import { usePoll } from '../connection/calls.ts';
import { MuteDialog } from '../inbox/Mutes.tsx';
import { currentQuery, hrefOf, navigate } from '../navigation/route.ts';
import { Button, Facts, Section, type Tone } from '../ui/controls.tsx';
import { DetailPane } from '../ui/DetailPane.tsx';
import { formatCount, formatDateTime, inWords, withLocalTimes } from '../ui/format.ts';
import { Callout, Loading } from '../ui/states.tsx';
import { AlarmChart } from './AlarmChart.tsx';
import { CommentForm, ShelveDialog, acknowledge, unshelve } from './answers.tsx';
import { showChart, showEvents, showWhy } from './leads.ts';
import { SeverityMark, Standing } from './marks.tsx';
import { isOwn, isUnanswered } from './standing.ts';

type Alarm = Output<'alarms.get'>;

const TONES: Partial<Record<AlarmEntry['what'], Tone>> = {
  raised: 'bad',
  returned: 'bad',
  over: 'good',
  acknowledged: 'accent',
  'not told': 'wait',
};

const close = (): void => navigate('alarms', 'now', currentQuery());

function Timeline({ entries }: { entries: AlarmEntry[] }): ReactNode {
  return (
    <ul className="history" aria-label="Timeline, newest first">
      {entries.toReversed().map(({ time, what, who, text }, index) => (
        <li key={entries.length - index}>
          <span className="dot" data-tone={TONES[what] ?? 'plain'} />
          <strong>{inWords(what)}</strong>
          {who && (what.endsWith('told') ? ` ${who}` : ` by ${who}`)}
          <span className="muted number"> · {formatDateTime(time)}</span>
          {text && <p>{what === 'comment' ? text : withLocalTimes(text)}</p>}
        </li>
      ))}
    </ul>
  );
}

function HeldBack({ alarm: { shelvedUntil, muted, inhibitedBy } }: { alarm: Alarm }): ReactNode {
  return (
    <>
      {shelvedUntil && (
        <Callout tone="wait">Nobody is told: it is shelved until {formatDateTime(shelvedUntil)}.</Callout>
      )}
      {muted && (
        <Callout tone="wait">
          Nobody is told: it is under <a href={hrefOf('alarms', 'mutes')}>a mute</a>.
        </Callout>
      )}
      {inhibitedBy !== undefined && (
        <Callout tone="wait">
          Nobody is told: it is inhibited by{' '}
          {inhibitedBy ? (
            <a href={hrefOf('alarms', 'now', inhibitedBy, currentQuery())}>another alarm</a>
          ) : (
            'an alarm that you may not see'
          )}
          .
        </Callout>
      )}
    </>
  );
}

function Answers({ alarm }: { alarm: Alarm }): ReactNode {
  const [asking, setAsking] = useState<'shelve' | 'mute'>();
  const done = (): void => setAsking(undefined);
  return (
    <div className="row wrap">
      {!alarm.acknowledged && (
        <Button look="primary" icon={Check} onClick={() => void acknowledge(alarm)}>
          Acknowledge
        </Button>
      )}
      {alarm.shelved ? (
        <Button icon={ArchiveRestore} onClick={() => unshelve(alarm)}>
          Unshelve
        </Button>
      ) : (
        <Button icon={Archive} onClick={() => setAsking('shelve')}>
          Shelve…
        </Button>
      )}
      {!isOwn(alarm) && (
        <Button icon={BellOff} onClick={() => setAsking('mute')}>
          Mute…
        </Button>
      )}
      {asking === 'shelve' && <ShelveDialog alarm={alarm} onClose={done} />}
      {asking === 'mute' && <MuteDialog like={alarm} onClose={done} />}
    </div>
  );
}

function Whole({ alarm }: { alarm: Alarm }): ReactNode {
  const { id, title, severity, subscription, key, since, until, count, match, timeline } = alarm;
  const heading = useRef<HTMLHeadingElement>(null);
  // The keyboard would otherwise have to pass every row of the list to get here.
  useEffect(() => heading.current!.focus(), []);
  const source = isOwn(alarm) ? (
    <a href={hrefOf('overview')}>Tocsin itself</a>
  ) : (
    <a href={hrefOf('detection', subscription)}>{subscription}</a>
  );
  return (
    <>
      <h3 ref={heading} className="alarm-title" tabIndex={-1}>
        {title}
      </h3>
      <div className="row wrap">
        <SeverityMark severity={severity} loud={isUnanswered(alarm)} />
        <Standing alarm={alarm} />
      </div>
      <HeldBack alarm={alarm} />
      <Answers alarm={alarm} />
      {!isOwn(alarm) && (
        <>
          <AlarmChart id={id} />
          <div className="row wrap">
            <Button icon={ChartLine} onClick={() => showChart(alarm)}>
              Chart
            </Button>
            <Button icon={List} onClick={() => showEvents(alarm)}>
              Events
            </Button>
            <Button icon={CircleHelp} onClick={() => showWhy(alarm)}>
              Why?
            </Button>
          </div>
        </>
      )}
      <Facts
        facts={[
          ['Raised by', source],
          ['Key', key ?? undefined],
          ['Since', formatDateTime(since)],
          ['Over', until && formatDateTime(until)],
          ['Matches', count > 1 ? formatCount(count) : undefined],
          ...(match ? gistOf(match) : []).map(([name, value]): [string, string] => [name, describeValue(value)]),
        ]}
      />
      <Section title="Timeline">
        <CommentForm id={id} />
        <Timeline entries={timeline} />
      </Section>
    </>
  );
}

export function AlarmDetail({ id }: { id: string }): ReactNode {
  const { data: alarm, error } = usePoll('alarms.get', { id });
  return (
    <DetailPane title="Alarm" onClose={close}>
      {alarm ? (
        <Whole alarm={alarm} />
      ) : error ? (
        <Callout tone="wait">{error}</Callout>
      ) : (
        <Loading what="Loading the alarm" />
      )}
    </DetailPane>
  );
}
