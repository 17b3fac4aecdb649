import './inbox.css';
import { Redo2 } from 'lucide-react';
import type { ReactNode } from 'react';
import type { ChannelInfo } from '../../broker/features/alerting/api/index.ts';
import { plural } from '../../engine/language/index.ts';
import { DELIVERY_STATES } from '../../sdk/api/index.ts';
import { changeQuery, currentQuery, hrefOf, navigate, useOption, useParameter, useRoute } from '../navigation/route.ts';
import { usePoll } from '../connection/calls.ts';
import { brokerNow } from '../connection/connection.ts';
import { useBusiness, usePaged } from '../business/business.tsx';
import { DetailPane } from '../ui/DetailPane.tsx';
import { Listing } from '../ui/Listing.tsx';
import { Button } from '../ui/controls.tsx';
import { formatAgo, formatCount, formatDateTime } from '../ui/format.ts';
import { Callout } from '../ui/states.tsx';
import { DeliveryBadge, DeliveryDetail, discard, resend } from './DeliveryDetail.tsx';

function ChannelTile({
  channel,
  chosen,
  onChoose,
}: {
  channel: ChannelInfo;
  chosen: boolean;
  onChoose: () => void;
}): ReactNode {
  const { name, summary, running, waiting, dead } = channel;
  const notes = [
    !running && 'stopped',
    waiting && `${formatCount(waiting)} waiting`,
    dead && `${formatCount(dead)} dead`,
  ].filter(Boolean);
  return (
    <button type="button" className="card" title={summary} aria-pressed={chosen} onClick={onChoose}>
      <span className="row">
        <span className="dot" data-tone={dead || (waiting && !running) ? 'bad' : running ? 'good' : 'plain'} />
        <strong className="clip">{name}</strong>
      </span>
      <span className="muted small clip">{notes.join(' · ') || 'nothing waits'}</span>
    </button>
  );
}

export function DeliveryLog(): ReactNode {
  const [, , opened] = useRoute();
  const filter = { state: useOption('state', DELIVERY_STATES)[0], channel: useParameter('channel')[0] };
  const { items, error, search, controls } = usePaged('deliveries.list', filter);
  const channels = usePoll('channels.list', useBusiness(), 2000).data ?? [];
  const all = usePoll('inbox.count', useBusiness(), 2000).data?.dead ?? 0;
  const chosen = channels.find(({ name }) => name === filter.channel);
  const dead = chosen?.dead ?? all;
  const which = { all: true, channel: filter.channel };
  const actions = (
    <>
      <select
        aria-label="State"
        value={filter.state ?? ''}
        onChange={({ target }) => changeQuery({ state: target.value })}
      >
        <option value="">Any state</option>
        {DELIVERY_STATES.map((state) => (
          <option key={state}>{state}</option>
        ))}
      </select>
      {controls}
    </>
  );
  return (
    <>
      <div className="cards">
        <div className="channels" role="group" aria-label="Only this channel">
          {channels.map((channel) => (
            <ChannelTile
              key={channel.name}
              channel={channel}
              chosen={channel === chosen}
              onChoose={() => changeQuery({ channel: channel === chosen ? undefined : channel.name })}
            />
          ))}
        </div>
        {chosen && !chosen.running && (
          <Callout tone="wait">
            What is sent by {chosen.name} waits until{' '}
            <a href={hrefOf('services', `channel.${chosen.name}`)}>that channel</a> is set up and started.
          </Callout>
        )}
        {dead > 0 && (
          <div className="row">
            <span className="loss grow">
              {plural(dead, 'dead letter')}: no address took {dead === 1 ? 'it' : 'them'}.
            </span>
            <Button onClick={() => changeQuery({ state: 'dead' })}>Show</Button>
            <Button icon={Redo2} onClick={() => resend(which)}>
              Send all again
            </Button>
            <Button onClick={() => void discard(which)}>Give all up</Button>
          </div>
        )}
        <Listing
          title="Sent and waiting"
          className="tall"
          {...{ items, error, actions }}
          none={search || filter.state || filter.channel ? 'None fits.' : 'Nothing has been sent yet.'}
          columns={[['State', 92], ['Message'], ['Recipient', 130], ['Address'], ['Tries', 52], ['When', 100]]}
          row={({ id, state, kind, title, text, subscription, count, recipient, channel, to, tries, time }) => (
            <tr key={id} aria-current={id === opened}>
              <td>
                <DeliveryBadge state={state} />
              </td>
              <td title={text}>
                <a className="link" href={hrefOf('alarms', 'log', id, currentQuery())}>
                  {(kind === 'reply' ? text : title) ||
                    (count > 1 ? `${count} matches of ${subscription}` : subscription) ||
                    kind}
                </a>
              </td>
              <td title={recipient}>{recipient}</td>
              <td title={to}>
                <span className="muted">{channel}</span> {to}
              </td>
              <td className="number">{tries}</td>
              <td className="muted number" title={formatDateTime(time)}>
                {formatAgo(time, brokerNow())}
              </td>
            </tr>
          )}
        />
      </div>
      {opened && (
        <DetailPane title="Notification" onClose={() => navigate('alarms', 'log', currentQuery())}>
          <DeliveryDetail key={opened} id={opened} />
        </DetailPane>
      )}
    </>
  );
}
