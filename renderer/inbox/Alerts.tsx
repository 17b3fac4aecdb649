import { BellOff, Check, CheckCheck } from 'lucide-react';
import { useState, type ReactNode } from 'react';
import type { Alert } from '../../broker/features/alerting/api/index.ts';
import { describeValue, plural } from '../../engine/language/index.ts';
import { gistOf, type AlertState, type Match } from '../../sdk/api/index.ts';
import { hrefOf, useOption, useParameter } from '../navigation/route.ts';
import { change, usePoll } from '../connection/calls.ts';
import { brokerNow } from '../connection/connection.ts';
import { inBusiness, useBusiness, usePaged } from '../business/business.tsx';
import { DataView } from '../ui/DataView.tsx';
import { DetailPane } from '../ui/DetailPane.tsx';
import { Listing } from '../ui/Listing.tsx';
import { Tabs } from '../ui/Tabs.tsx';
import { confirm } from '../ui/confirm.ts';
import { Badge, Button, Facts, IconButton, Section, type Tone } from '../ui/controls.tsx';
import { formatAgo, formatDateTime } from '../ui/format.ts';
import { showFailure, toast } from '../ui/toast.ts';
import { DeliveryBadge } from './DeliveryDetail.tsx';
import { MuteDialog } from './Mutes.tsx';

const TONES: Record<AlertState, Tone> = {
  open: 'bad',
  acknowledged: 'accent',
  cleared: 'good',
  muted: 'plain',
  told: 'plain',
};

const fieldsOf = ({ fields }: Match): [string, string][] =>
  Object.entries(fields).map(([name, value]) => [name, describeValue(value)]);
const nameOf = ({ subscription, key }: Match): string => (key === null ? subscription : `${subscription} (${key})`);

function acknowledge(which: { ids: string[] } | { all: true }): void {
  change('inbox.acknowledge', { ...inBusiness(), ...which }).then(
    ({ acknowledged }) => toast({ kind: 'done', title: `Acknowledged ${plural(acknowledged, 'match', 'matches')}` }),
    showFailure('Cannot acknowledge'),
  );
}

async function acknowledgeAll(): Promise<void> {
  const text = 'Every open match is closed, whatever the search shows, and none escalates.';
  if (await confirm({ title: 'Acknowledge all?', text, action: 'Acknowledge all' })) acknowledge({ all: true });
}

function AlertDetail({ alert, onMute }: { alert: Alert; onMute: () => void }): ReactNode {
  const { id, state, time, closed, to, notified, escalates, match, reason } = alert;
  const { data: told } = usePoll('deliveries.list', { ...useBusiness(), match: id, limit: 20 }, 3000);
  return (
    <>
      <div className="row wrap">
        {state === 'open' && (
          <Button look="primary" icon={Check} onClick={() => acknowledge({ ids: [id] })}>
            Acknowledge
          </Button>
        )}
        <Button icon={BellOff} onClick={onMute}>
          Mute…
        </Button>
        <a className="button" href={hrefOf('detection', match.subscription, id)}>
          See why
        </a>
      </div>
      <Facts
        facts={[
          ['State', closed ? `${state} by ${closed.by}, ${formatDateTime(closed.time)}` : state],
          ['Time', formatDateTime(time)],
          ['Escalates', escalates && formatDateTime(escalates)],
          ['Sent to', `${to.join(', ')}: ${plural(notified, 'recipient')}`],
          ['Why it ended', reason],
          ...fieldsOf(match),
        ]}
      />
      {told && told.items.length > 0 && (
        <Section title="Notifications">
          {told.items.map((delivery) => (
            <a key={delivery.id} className="row link small" href={hrefOf('alarms', 'log', delivery.id)}>
              <span className="grow clip">
                {delivery.recipient}, by {delivery.channel}
              </span>
              <DeliveryBadge state={delivery.state} />
            </a>
          ))}
        </Section>
      )}
      {match.events.length > 0 && (
        <Section title={match.events.length === 1 ? 'Its event' : `The last of its ${match.events.length} events`}>
          <DataView data={match.events.at(-1)!.data} />
        </Section>
      )}
    </>
  );
}

export function Alerts(): ReactNode {
  const [shown = 'open', setShown] = useOption('show', ['open', 'all']);
  const { items, error, search, controls } = usePaged('inbox.list', shown === 'open' ? { state: 'open' } : {});
  const [openedId, setOpenedId] = useParameter('open');
  const [muting, setMuting] = useState<Match>();
  const opened = items?.find(({ id }) => id === openedId);
  const actions = (
    <>
      <Tabs compact label="Show" tabs={{ open: 'Open', all: 'All' }} chosen={shown} onChoose={setShown} />
      {controls}
      <Button
        icon={CheckCheck}
        disabled={!items?.some(({ state }) => state === 'open')}
        onClick={() => void acknowledgeAll()}
      >
        Acknowledge all
      </Button>
    </>
  );
  return (
    <>
      <div className="cards">
        <Listing
          title="Matches sent to people"
          className="tall"
          {...{ items, error, actions }}
          none={
            search
              ? 'No match has that in it.'
              : shown === 'open'
                ? 'Nothing waits for an answer.'
                : 'None yet. A match comes here when its subscription sends it to a person, a group or the desktop.'
          }
          columns={[['State', 120], ['Match'], ['Fields'], ['To', 130], ['When', 96], ['', 76]]}
          row={({ id, state, time, to, match }) => (
            <tr key={id} aria-current={id === openedId}>
              <td>
                <Badge tone={TONES[state]}>{match.cleared ? 'all clear' : state}</Badge>
              </td>
              <td>
                <button type="button" className="link" onClick={() => setOpenedId(id)}>
                  {nameOf(match)}
                </button>
              </td>
              <td className="muted">
                {gistOf(match)
                  .map(([name, value]) => `${name} ${describeValue(value)}`)
                  .join(' · ')}
              </td>
              <td title={to.join(', ')}>{to.join(', ')}</td>
              <td className="muted number" title={formatDateTime(time)}>
                {formatAgo(time, brokerNow())}
              </td>
              <td className="actions">
                {state === 'open' && (
                  <IconButton
                    icon={Check}
                    label={`Acknowledge ${nameOf(match)}`}
                    onClick={() => acknowledge({ ids: [id] })}
                  />
                )}
                <IconButton icon={BellOff} label={`Mute ${nameOf(match)}`} onClick={() => setMuting(match)} />
              </td>
            </tr>
          )}
        />
      </div>
      {opened && (
        <DetailPane title={nameOf(opened.match)} onClose={() => setOpenedId(undefined)}>
          <AlertDetail key={opened.id} alert={opened} onMute={() => setMuting(opened.match)} />
        </DetailPane>
      )}
      {muting && <MuteDialog like={muting} onClose={() => setMuting(undefined)} />}
    </>
  );
}
