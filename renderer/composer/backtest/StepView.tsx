/** What takes the place of the canvas and the forms while a backtest is stepped through. */
import { useState, type ReactNode } from 'react';
import type { BacktestStep } from '../../../broker/features/analysis/api/index.ts';
import { usePoll } from '../../connection/calls.ts';
import { LiveTree } from '../../detection/LiveTree.tsx';
import { marksOf } from '../../detection/explanation.ts';
import { EventCard, MatchFields, PlaceItems, StepItem } from '../../detection/told.tsx';
import { Button, Section } from '../../ui/controls.tsx';
import { formatDateTime } from '../../ui/format.ts';
import { Callout, Pending } from '../../ui/states.tsx';
import { useComposer } from '../../draft/context.ts';
import type { Backtest } from './use-backtest.ts';

function chosenMatch({ position, step }: Backtest): BacktestStep['matches'][number] | undefined {
  return step.data?.matches.find(({ id }) => position && 'match' in position && id === position.match);
}

export function StepTree({ backtest }: { backtest: Backtest }): ReactNode {
  const { vocabulary } = useComposer();
  const { data, error } = backtest.step;
  if (!data) return <Pending what="this step" error={error} />;
  const places = chosenMatch(backtest)?.places;
  const steps = places ? [] : data.told.toSorted((a, b) => Number(a.own) - Number(b.own));
  const { tree, now, keyed } = data;
  return (
    <LiveTree {...{ tree, now, vocabulary }} lines={keyed ? 2 : 1} marks={marksOf({ steps, places: places ?? [] })} />
  );
}

function Fate({ id, step, told }: { id: string; step: number; told: number }): ReactNode {
  const { data, error } = usePoll('backtests.why', { id, step }, Infinity);
  if (!data) return <Pending what="its fate" error={error} />;
  const later = data.steps.slice(told);
  return (
    <Section title="Later">
      {data.caveat && <Callout tone="wait">{data.caveat}</Callout>}
      <ul className="stack steps">
        {later.map((each, index) => (
          <StepItem key={index} step={each} />
        ))}
      </ul>
      {!later.length && <p className="muted">Nothing more, up to the end of the backtest.</p>}
    </Section>
  );
}

export function StepPane({ backtest }: { backtest: Backtest }): ReactNode {
  const { data } = backtest.step;
  const [askedAt, setAskedAt] = useState<number>();
  if (!data) return null;
  const { step, now, event, told, matches } = data;
  const chosen = chosenMatch(backtest);
  const [own, others] = [told.filter((each) => each.own), told.filter((each) => !each.own)];
  return (
    <div className="scroll padded stack" tabIndex={0} role="group" aria-label="What happened">
      {(chosen ? [chosen] : matches).map((match, index) => (
        <Section
          key={index}
          title={`${match.cleared ? 'Cleared' : 'Match'}${match.key === null ? '' : ` for ${match.key}`}`}
        >
          <MatchFields fields={match.fields} />
          {match.actions?.map(({ publish, call, body, error }, at) => (
            <div key={at} className="action-preview">
              <pre className="mono">
                <strong>{publish === undefined ? `Would call ${call}` : `Would publish on ${publish}`}</strong>
                {`\n${error ?? body}`}
              </pre>
            </div>
          ))}
          {chosen ? (
            <PlaceItems places={match.places} />
          ) : (
            <Button onClick={() => backtest.goTo({ step, match: match.id })}>Show its events in their places</Button>
          )}
        </Section>
      ))}
      {!chosen && (
        <>
          {event ? (
            <EventCard event={event} />
          ) : (
            <p>After the last event, the clock runs on to {formatDateTime(now)}.</p>
          )}
          {own.length > 0 && (
            <Section title="What becomes of it">
              <ul className="stack steps">
                {own.map((each, index) => (
                  <StepItem key={index} step={each} />
                ))}
              </ul>
            </Section>
          )}
          {event && askedAt !== step && <Button onClick={() => setAskedAt(step)}>And later?</Button>}
          {event && askedAt === step && <Fate key={step} id={backtest.data!.id} step={step} told={own.length} />}
          {others.length > 0 && (
            <Section title="Earlier events">
              <ul className="stack steps">
                {others.map((each, index) => (
                  <StepItem key={index} step={each} about={each.event} />
                ))}
              </ul>
            </Section>
          )}
        </>
      )}
    </div>
  );
}
