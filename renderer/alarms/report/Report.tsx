import './report.css';
import { useMemo, useState, type ReactNode } from 'react';
import type { AlignedData } from 'uplot';
import type { AlarmReport } from '../../../broker/features/alerting/api/index.ts';
import { plural } from '../../../engine/language/index.ts';
import { usePoll } from '../../connection/calls.ts';
import { brokerNow } from '../../connection/connection.ts';
import { changeQuery, hrefOf, useQuery } from '../../navigation/route.ts';
import { Chart } from '../../ui/Chart.tsx';
import { Button } from '../../ui/controls.tsx';
import { formatAgo, formatCount, formatDateTime, formatLength, formatNumber } from '../../ui/format.ts';
import { Card, Count, Listing } from '../../ui/Listing.tsx';
import { PRESETS, rangeIn } from '../../ui/range.ts';
import { RangeChoice } from '../../ui/RangeChoice.tsx';
import { Pending } from '../../ui/states.tsx';
import { isOwn } from '../standing.ts';
import { Proposals } from './Proposals.tsx';

const LINES = ['Alarms raised'];
const TEN_MINUTES = 600_000;

function Figures({ report: { from, to, raised, rate, acknowledged } }: { report: AlarmReport }): ReactNode {
  const { count, median, p90, longest } = acknowledged;
  const mean = (raised * TEN_MINUTES) / Math.max(Date.parse(to) - Date.parse(from), TEN_MINUTES);
  const peak = rate.reduce((most, each) => Math.max(most, each.count), 0);
  const figures = [
    ['Raised', formatCount(raised), `${formatCount(count)} acknowledged`],
    [
      'Mean in ten minutes',
      mean && mean < 0.01 ? 'under 0.01' : formatNumber(Number(mean.toPrecision(2))),
      `${formatCount(peak)} at most`,
    ],
    ['Time to acknowledge', formatLength(median), 'the median'],
    ['Nine in ten within', formatLength(p90), `${formatLength(longest)} at most`],
  ];
  return (
    <div className="figures">
      {figures.map(([title, value, note]) => (
        <div key={title} className="card figure">
          <span className="muted small clip">{title}</span>
          <strong className="number">{value}</strong>
          <span className="muted small clip">{note}</span>
        </div>
      ))}
    </div>
  );
}

function Rate({ rate }: Pick<AlarmReport, 'rate'>): ReactNode {
  const data = useMemo(
    (): AlignedData => [rate.map(({ time }) => Date.parse(time)), rate.map(({ count }) => count)],
    [rate],
  );
  return (
    <Card title="Rate" note="for each ten minutes" className="rate-card">
      <Chart area label="Alarms raised in each ten minutes" names={LINES} data={data} />
    </Card>
  );
}

function Lists({ report, onPropose }: { report: AlarmReport; onPropose: (subscription: string) => void }): ReactNode {
  const named = (alarm: AlarmReport['worst'][number]): ReactNode => (
    <td title={alarm.title}>
      <a className="link" href={isOwn(alarm) ? hrefOf('overview') : hrefOf('detection', alarm.subscription)}>
        {alarm.title}
      </a>
    </td>
  );
  return (
    <div className="lists">
      <Listing
        title="Chattering"
        note="raised three times in a minute"
        items={report.chattering}
        none="No alarm chattered."
        columns={[['Alarm'], ['Raised', 64], ['', 104]]}
        row={(alarm) => (
          <tr key={alarm.id}>
            {named(alarm)}
            <Count value={alarm.count} />
            <td className="actions">
              {!isOwn(alarm) && (
                <Button
                  aria-label={`Propose a change to ${alarm.subscription}, for ${alarm.title}`}
                  onClick={() => onPropose(alarm.subscription)}
                >
                  Propose…
                </Button>
              )}
            </td>
          </tr>
        )}
      />
      <Listing
        title="Floods"
        note="over 10 in ten minutes"
        items={report.floods}
        none="There was no flood."
        columns={[['From'], ['Lasted', 80], ['Raised', 78]]}
        row={({ from, to, count }) => (
          <tr key={from}>
            <td className="number">{formatDateTime(from)}</td>
            <td className="number">{formatLength(Date.parse(to) - Date.parse(from))}</td>
            <Count value={count} />
          </tr>
        )}
      />
      <Listing
        title="The ten worst"
        note="raised most often"
        items={report.worst}
        none="No alarm was raised."
        columns={[['Alarm'], ['Raised', 78]]}
        row={(alarm) => (
          <tr key={alarm.id}>
            {named(alarm)}
            <Count value={alarm.count} />
          </tr>
        )}
      />
      <Listing
        title="Stale"
        note="active for over a day"
        items={report.stale}
        none="No alarm is stale."
        columns={[['Alarm'], ['Raised', 100]]}
        row={({ id, title, since }) => (
          <tr key={id}>
            <td title={title}>
              <a className="link" href={hrefOf('alarms', 'now', id)}>
                {title}
              </a>
            </td>
            <td className="number" title={formatDateTime(since)}>
              {formatAgo(since, brokerNow())}
            </td>
          </tr>
        )}
      />
    </div>
  );
}

export function Report(): ReactNode {
  const range = rangeIn(useQuery());
  const [proposing, setProposing] = useState<string>();
  const span = { from: range.from ?? '24h', to: range.to };
  const { data: report, error } = usePoll('alarms.report', span, 30_000);
  return (
    <>
      <div className="cards report" tabIndex={0}>
        <div className="row">
          <RangeChoice
            range={range}
            usual={PRESETS['24h']!}
            now={brokerNow}
            onChoose={({ from, to }) => changeQuery({ from, to })}
          />
          <span className="muted small clip">
            {report && `${plural(report.raised, 'alarm')} up to ${formatDateTime(report.to)}`}
          </span>
        </div>
        {report ? (
          <>
            <Figures report={report} />
            <Rate rate={report.rate} />
            <Lists report={report} onPropose={setProposing} />
          </>
        ) : (
          <Pending what="the report" error={error} />
        )}
      </div>
      {proposing !== undefined && (
        <Proposals
          key={JSON.stringify([proposing, span])}
          id={proposing}
          span={span}
          onClose={() => setProposing(undefined)}
        />
      )}
    </>
  );
}
