import { CircleHelp, RefreshCw, X } from 'lucide-react';
import { useState, type ReactNode } from 'react';
import type { Explanation, FilledPlace, WhyStep } from '../../broker/api/index.ts';
import { plural } from '../../broker/language/index.ts';
import { hrefOf, navigate } from '../app/route.ts';
import { usePoll } from '../connection/calls.ts';
import { useRecentEvents } from '../connection/recent-events.ts';
import { Badge, Button, IconButton, SearchBox, Section } from '../ui/controls.tsx';
import { Preview } from '../ui/DataView.tsx';
import { formatDateTime, formatTime } from '../ui/format.ts';
import { useHold } from '../ui/hold.ts';
import { Callout, Empty, Pending } from '../ui/states.tsx';
import { OUTCOME_TONES, nodesOf, whyRoute, type Answer } from './explanation.ts';
import { EventData, MAX_EVENTS } from './Matches.tsx';

function RecentEvents({ id, topics }: { id: string; topics: string[] }): ReactNode {
  const [held, setHeld] = useState(false);
  const hold = useHold(setHeld);
  const { data: events, error } = useRecentEvents(topics, 1000, held);
  if (!events) return <Pending what="the recent events" error={error} />;
  if (!events.length) {
    return (
      <Empty icon={CircleHelp} title="No events on its topics">
        <p>History holds nothing on {[...new Set(topics)].join(', ')}. Look in Sources for the topics that it has.</p>
      </Empty>
    );
  }
  return (
    <ul className="scroll recent" aria-label="Recent events" {...hold}>
      {events.map(({ sequence, topic, time, preview }) => (
        <li key={sequence}>
          <a href={hrefOf(...whyRoute(id, { sequence }))}>
            <span className="row small">
              <strong className="clip grow">{topic}</strong>
              <span className="muted number">{formatTime(time)}</span>
            </span>
            <span className="clip">
              <Preview text={preview} />
            </span>
          </a>
        </li>
      ))}
    </ul>
  );
}

function Picker({ id }: { id: string }): ReactNode {
  const { data: state, error } = usePoll('subscriptions.state', { id, keys: 1 }, Infinity);
  if (!state?.tree) return <Pending what="the recent events" error={error ?? state?.reason} />;
  const topics = nodesOf(state.tree).flatMap(({ tag, attributes }) => (tag === 'event' && attributes.topic) || []);
  return <RecentEvents id={id} topics={topics} />;
}

function StepItem({ id, step }: { id: string; step: WhyStep }): ReactNode {
  const { node, label, key, time, outcome, text, match } = step;
  return (
    <li data-tone={OUTCOME_TONES[outcome]}>
      <div className="row small">
        <Badge tone={OUTCOME_TONES[outcome]}>{outcome}</Badge>
        <strong className="clip">{node === null ? id : label}</strong>
        <span className="muted">{node}</span>
      </div>
      <p>{text}</p>
      <p className="muted small">
        <time title={formatDateTime(time)}>{formatTime(time)}</time>
        {key !== null && ` · key ${key}`}{' '}
        {match && <a href={hrefOf(...whyRoute(id, { event: match }))}>See the match</a>}
      </p>
    </li>
  );
}

function PlaceItem({ id, place: { node, aliases, event } }: { id: string; place: FilledPlace }): ReactNode {
  return (
    <li className="stack tight" data-tone="good">
      <div className="row small">
        <strong className="clip">{event.topic}</strong>
        <span className="muted grow">{node}</span>
        {aliases.map((alias) => (
          <Badge key={alias}>{alias}</Badge>
        ))}
      </div>
      <EventData data={event.data} />
      <a className="clip small" href={hrefOf(...whyRoute(id, { event: event.id }))}>
        {event.id}
      </a>
    </li>
  );
}

function Told({ id, told: { event, steps, places, caveat } }: { id: string; told: Explanation }): ReactNode {
  return (
    <div className="scroll padded stack">
      {caveat && <Callout tone="wait">{caveat}</Callout>}
      <div className="stack tight">
        <div className="row small">
          <strong className="clip grow">{event.topic}</strong>
          <span className="muted number">{formatTime(event.time)}</span>
        </div>
        {!places.length && <EventData data={event.data} />}
      </div>
      <Section title={places.length ? 'Which event filled which place' : 'What became of it'}>
        <ul className="stack steps">
          {steps.map((step, index) => (
            <StepItem key={index} id={id} step={step} />
          ))}
          {places.slice(0, MAX_EVENTS).map((place, index) => (
            <PlaceItem key={index} id={id} place={place} />
          ))}
        </ul>
        {places.length > MAX_EVENTS && <p className="muted">And {plural(places.length - MAX_EVENTS, 'more event')}.</p>}
        {!steps.length && !places.length && <p className="muted">The broker has nothing to tell of it.</p>}
      </Section>
    </div>
  );
}

/** Without an `answer`, it offers the events to ask about. */
export function Why({ id, answer }: { id: string; answer?: Answer }): ReactNode {
  const [typed, setTyped] = useState('');
  if (answer) {
    return (
      <>
        <div className="bar">
          <span className="clip grow muted small">{answer.data?.event.id}</span>
          <IconButton icon={RefreshCw} label="Ask again" onClick={answer.askAgain} />
          <IconButton icon={X} label="Pick another event" onClick={() => navigate(...whyRoute(id))} />
        </div>
        {answer.data ? <Told id={id} told={answer.data} /> : <Pending what="the reason" error={answer.error} />}
      </>
    );
  }
  return (
    <>
      <form
        className="bar"
        onSubmit={(event) => {
          event.preventDefault();
          navigate(...whyRoute(id, { event: typed.trim() }));
        }}
      >
        <SearchBox
          label="Id of an event or a match"
          placeholder="Type an id, or pick"
          value={typed}
          onText={setTyped}
        />
        <Button type="submit" disabled={!typed.trim()}>
          Ask
        </Button>
      </form>
      <Picker id={id} />
    </>
  );
}
