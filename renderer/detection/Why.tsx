import { CircleHelp, RefreshCw, X } from 'lucide-react';
import { useState, type ReactNode } from 'react';
import type { Explanation } from '../../broker/features/analysis/api/index.ts';
import { currentQuery, hrefOf, navigate } from '../navigation/route.ts';
import { usePoll } from '../connection/calls.ts';
import { useRecentEvents } from '../connection/recent-events.ts';
import { Preview } from '../ui/DataView.tsx';
import { Button, IconButton, SearchBox, Section } from '../ui/controls.tsx';
import { formatTime } from '../ui/format.ts';
import { useHold } from '../ui/hold.ts';
import { Callout, Empty, Pending } from '../ui/states.tsx';
import { nodesOf, whyRoute, type Answer, type Question } from './explanation.ts';
import { KeepAsTest } from './KeepAsTest.tsx';
import { EventCard, PlaceItems, StepItem } from './told.tsx';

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
    <ul className="scroll recent-events" aria-label="Recent events" {...hold}>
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

function Told({
  id,
  told: { event, steps, places, caveat },
  question,
}: {
  id: string;
  told: Explanation;
  question: Question;
}): ReactNode {
  const linkTo = (other: string): string => hrefOf(...whyRoute(id, { event: other }));
  return (
    <div className="scroll padded stack" role="group" aria-label="The answer" tabIndex={0}>
      {caveat && <Callout tone="wait">{caveat}</Callout>}
      {places.length ? (
        <Section title="Which event filled which place">
          <PlaceItems places={places} linkTo={linkTo} />
        </Section>
      ) : (
        <>
          <EventCard event={event} />
          <Section title="What became of it">
            <ul className="stack steps">
              {steps.map((step, index) => (
                <StepItem key={index} step={step} linkTo={linkTo} />
              ))}
            </ul>
            {!steps.length && <p className="muted">The broker has nothing to tell of it.</p>}
          </Section>
        </>
      )}
      <KeepAsTest key={JSON.stringify(question)} id={id} about={question} />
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
          <IconButton icon={X} label="Pick another event" onClick={() => navigate(...whyRoute(id), currentQuery())} />
        </div>
        {answer.data ? (
          <Told id={id} told={answer.data} question={answer.question!} />
        ) : (
          <Pending what="the reason" error={answer.error} />
        )}
      </>
    );
  }
  return (
    <>
      <form
        className="bar"
        onSubmit={(event) => {
          event.preventDefault();
          navigate(...whyRoute(id, { event: typed.trim() }), currentQuery());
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
