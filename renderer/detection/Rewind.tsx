/** The controls of a look at the past, and what happened there. */
import { ChevronLeft, ChevronRight, CircleHelp } from 'lucide-react';
import { useState, type ReactNode } from 'react';
import type { Rewound } from '../../broker/features/analysis/api/index.ts';
import { hrefOf } from '../navigation/route.ts';
import { Button, IconButton, Section } from '../ui/controls.tsx';
import { formatDateTime, withLocalTimes } from '../ui/format.ts';
import { Callout, Empty } from '../ui/states.tsx';
import { whyRoute } from './explanation.ts';
import { EventCard, StepItem } from './told.tsx';
import { goTo, type Rewinding } from './use-rewind.ts';

const SPANS = { 'All that is kept': Infinity, 'A day': 86_400_000, 'An hour': 3_600_000, 'Five minutes': 300_000 };
const POSITIONS = 500;

function Slider({ rewound, time }: { rewound: Rewound; time: number }): ReactNode {
  // The range stands still while it is dragged over, though the present moves on.
  const [{ span, middle, until }, setRange] = useState({
    span: Infinity,
    middle: time,
    until: Date.parse(rewound.until),
  });
  const min = Math.min(time, Math.max(Date.parse(rewound.since), middle - span / 2));
  const max = Math.max(time, Math.min(until, middle + span / 2));
  const timeAt = (position: number): string => new Date(min + ((max - min) * position) / POSITIONS).toISOString();
  return (
    <>
      <input
        type="range"
        className="grow"
        aria-label="Time"
        aria-valuetext={formatDateTime(new Date(time).toISOString())}
        autoFocus
        max={POSITIONS}
        value={max > min ? Math.round((POSITIONS * (time - min)) / (max - min)) : POSITIONS}
        onChange={({ target }) => goTo({ at: timeAt(target.valueAsNumber) }, 'replace')}
      />
      <select
        aria-label="How much time the slider spans"
        value={span}
        onChange={({ target }) =>
          setRange({ span: Number(target.value), middle: time, until: Date.parse(rewound.until) })
        }
      >
        {Object.entries(SPANS).map(([name, length]) => (
          <option key={name} value={length}>
            {name}
          </option>
        ))}
      </select>
    </>
  );
}

export function RewindBar({
  rewinding: { moment, data, error, isFresh },
  revision,
}: {
  rewinding: Rewinding;
  revision: number;
}): ReactNode {
  const asked = moment && 'at' in moment ? Date.parse(moment.at) : NaN;
  const time = Number.isNaN(asked) || isFresh ? Date.parse(data?.at ?? '') : asked;
  // Never `disabled`, which would drop the keyboard's focus at either end.
  const toEvent = (sequence: number | undefined): object => ({
    'aria-disabled': sequence === undefined || !isFresh,
    onClick: () => sequence !== undefined && isFresh && goTo({ sequence }, 'replace'),
  });
  const notes = [
    data?.state && data.state !== 'running' && `It was ${data.state} then.`,
    data?.revision !== undefined && data.revision !== revision && 'This is the version that it had then.',
    data?.caveat && withLocalTimes(data.caveat),
  ].filter(Boolean);
  return (
    <>
      <div
        className="bar rewind"
        role="group"
        aria-label="Rewinding"
        aria-busy={!isFresh}
        onKeyDown={({ key }) => key === 'Escape' && goTo(undefined)}
      >
        <span className="number">
          <IconButton icon={ChevronLeft} label="Previous event" {...toEvent(data?.previous)} />
          <IconButton icon={ChevronRight} label="Next event" {...toEvent(data?.next)} />
        </span>
        {data ? <Slider rewound={data} time={time} /> : <span className="grow" />}
        <Button onClick={() => goTo(undefined)}>Back to now</Button>
      </div>
      {error ? (
        <Callout>{error}</Callout>
      ) : (
        data && (
          <Callout tone="wait">
            <strong>As it was on {formatDateTime(data.at)}.</strong> {notes.join(' ')}
          </Callout>
        )
      )}
    </>
  );
}

export function RewoundEvent({ id, rewinding: { moment, data } }: { id: string; rewinding: Rewinding }): ReactNode {
  if (!data?.event || !moment || !('sequence' in moment))
    return (
      <Empty icon={CircleHelp} title="Between events">
        <p>Step to the previous event or the next, to see what it did.</p>
      </Empty>
    );
  return (
    <div className="scroll padded stack" role="group" aria-label="What it did" tabIndex={0}>
      <EventCard event={data.event} />
      <Section title="As it came">
        <ul className="stack steps">
          {data.steps.map((step, index) => (
            <StepItem key={index} step={step} />
          ))}
        </ul>
      </Section>
      <a className="small" href={hrefOf(...whyRoute(id, moment))}>
        What became of it later?
      </a>
    </div>
  );
}
