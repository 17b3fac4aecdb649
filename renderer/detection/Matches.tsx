import { BellOff, ChevronDown, ChevronRight } from 'lucide-react';
import { useState, type ReactNode } from 'react';
import type { Match } from '../../sdk/api/index.ts';
import { plural } from '../../engine/language/index.ts';
import { currentQuery, hrefOf, navigate } from '../navigation/route.ts';
import { usePoll } from '../connection/calls.ts';
import { Badge } from '../ui/controls.tsx';
import { formatDateTime, formatTime } from '../ui/format.ts';
import { Callout, Empty, Pending } from '../ui/states.tsx';
import { whyRoute } from './explanation.ts';
import { KeepAsTest } from './KeepAsTest.tsx';
import { EventCard, MAX_EVENTS, MatchFields } from './told.tsx';

function MatchDetail({ match: { id, subscription, fields, events } }: { match: Match }): ReactNode {
  return (
    <div className="stack match-detail">
      <MatchFields fields={fields} />
      {events.slice(0, MAX_EVENTS).map((event, index) => (
        <EventCard key={index} event={event} />
      ))}
      {events.length > MAX_EVENTS && (
        <p className="muted small">And {plural(events.length - MAX_EVENTS, 'more event')}.</p>
      )}
      <a className="small" href={hrefOf(...whyRoute(subscription, { event: id }))}>
        Which event filled which place?
      </a>
      <KeepAsTest id={subscription} about={{ event: id }} />
    </div>
  );
}

/** `opened` is the id of the match to show whole, with its events in their places on the tree; without one it is the newest. The empty id closes them all. */
export function Matches({ id, opened }: { id: string; opened?: string }): ReactNode {
  const { data, error } = usePoll('subscriptions.matches', { id });
  // The match being read stays, though newer ones push it out of the broker's answer.
  const [kept, setKept] = useState<Match>();
  const listed = data?.matches.toReversed() ?? [];
  const found = listed.find((match) => match.id === opened);
  if (found && kept?.id !== found.id) setKept(found);
  const matches = !found && kept && kept.id === opened ? [...listed, kept] : listed;
  const openId = opened ?? matches[0]?.id;
  return (
    <>
      {data && opened && !matches.some((match) => match.id === opened) && (
        <Callout tone="wait">That match is no longer among the newest.</Callout>
      )}
      {!data ? (
        <Pending what="the matches" error={error} />
      ) : matches.length ? (
        <ul className="scroll">
          {matches.map((match) => {
            const open = match.id === openId;
            return (
              <li key={`${match.id} ${match.topic}`}>
                <button
                  type="button"
                  className="row wrap"
                  aria-expanded={open}
                  onClick={() => navigate('detection', id, opened === match.id ? '' : match.id, currentQuery())}
                >
                  {open ? <ChevronDown /> : <ChevronRight />}
                  <time className="number" title={formatDateTime(match.time)}>
                    {formatTime(match.time)}
                  </time>
                  {match.key !== null && <Badge tone="good">{match.key}</Badge>}
                  {match.cleared && <Badge>cleared</Badge>}
                  <span className="grow" />
                  <span className="muted small number">{plural(match.events.length, 'event')}</span>
                </button>
                {open && <MatchDetail match={match} />}
              </li>
            );
          })}
        </ul>
      ) : (
        <Empty icon={BellOff} title="No matches yet">
          <p>Each one shows here with its fields and the events that made it.</p>
        </Empty>
      )}
    </>
  );
}
