/** The parts of an explanation, which a running subscription and a backtest share. */
import './detection.css';
import type { ReactNode } from 'react';
import type { FilledPlace, Match, MatchEvent, WhyStep } from '../../sdk/api/index.ts';
import { plural, stringifyJson, toText, type Data } from '../../engine/language/index.ts';
import { Badge, Facts } from '../ui/controls.tsx';
import { DataView, Preview } from '../ui/DataView.tsx';
import { formatDateTime, formatTime } from '../ui/format.ts';
import { OUTCOME_TONES } from './explanation.ts';

export const MAX_EVENTS = 50;
const LONGEST_INLINE = 160;

/** Gives the address at which an event or a match is explained. */
type LinkTo = (event: string) => string;

function EventData({ data }: { data: Data }): ReactNode {
  const text = stringifyJson(data);
  return text.length > LONGEST_INLINE ? (
    <DataView data={data} />
  ) : (
    <p className="code">
      <Preview text={text} />
    </p>
  );
}

export function EventCard({
  event: { topic, time, data },
  children,
}: {
  event: MatchEvent;
  children?: ReactNode;
}): ReactNode {
  return (
    <div className="stack tight event-card">
      <div className="row small">
        <span className="dot" data-tone="event" />
        <strong className="clip">{topic}</strong>
        {children}
        <time className="muted number" title={formatDateTime(time)}>
          {formatTime(time)}
        </time>
      </div>
      <EventData data={data} />
    </div>
  );
}

export function MatchFields({ fields }: Pick<Match, 'fields'>): ReactNode {
  const values = Object.entries(fields);
  return values.length > 0 && <Facts facts={values.map(([name, value]) => [name, <code>{toText(value)}</code>])} />;
}

/** `about` names the event, where that is not plain. */
export function StepItem({ step, about, linkTo }: { step: WhyStep; about?: string; linkTo?: LinkTo }): ReactNode {
  const { node, label, key, time, outcome, text, match } = step;
  return (
    <li data-tone={OUTCOME_TONES[outcome]}>
      <div className="row small">
        <Badge tone={OUTCOME_TONES[outcome]}>{outcome}</Badge>
        <strong className="clip">{node === null ? 'The subscription' : label}</strong>
        <span className="muted">{node}</span>
      </div>
      <p>
        {about && `${about}: `}
        {text}
      </p>
      <p className="muted small">
        <time title={formatDateTime(time)}>{formatTime(time)}</time>
        {key !== null && ` · key ${key}`} {match && linkTo && <a href={linkTo(match)}>See the match</a>}
      </p>
    </li>
  );
}

export function PlaceItems({ places, linkTo }: { places: FilledPlace[]; linkTo?: LinkTo }): ReactNode {
  return (
    <>
      <ul className="stack steps">
        {places.slice(0, MAX_EVENTS).map(({ node, aliases, event }, index) => (
          <li key={index} className="stack tight" data-tone="good">
            <EventCard event={event}>
              <span className="muted">{node}</span>
              {aliases.map((alias) => (
                <Badge key={alias}>{alias}</Badge>
              ))}
            </EventCard>
            {linkTo && (
              <a className="clip small" href={linkTo(event.id)}>
                {event.id}
              </a>
            )}
          </li>
        ))}
      </ul>
      {places.length > MAX_EVENTS && <p className="muted">And {plural(places.length - MAX_EVENTS, 'more event')}.</p>}
    </>
  );
}
