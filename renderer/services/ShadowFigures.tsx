import type { ReactNode } from 'react';
import type { ShadowReport } from '../../broker/features/shadow/api.ts';
import { plural } from '../../engine/language/index.ts';
import { change } from '../connection/calls.ts';
import { Button, Facts, Section } from '../ui/controls.tsx';
import { formatCount, formatDateTime, formatNumber } from '../ui/format.ts';
import { Callout } from '../ui/states.tsx';
import { showFailure } from '../ui/toast.ts';

export function ShadowFigures({ report }: { report: ShadowReport }): ReactNode {
  const { candidate, active, events, milliseconds, matches, differences, error, caveat } = report;
  const cost = (spent: number): string =>
    events ? `${formatNumber(Number(((spent * 1000) / events).toPrecision(2)))} µs an event` : '–';
  const differing = matches.onlyActive + matches.onlyCandidate;
  return (
    <Section title="Shadow run">
      {error && <Callout>{error}</Callout>}
      <Facts
        facts={[
          ['Events', formatCount(events)],
          ['Same matches', formatCount(matches.same)],
          ['Different', differing ? <span className="loss">{plural(differing, 'match', 'matches')}</span> : 'none'],
          [candidate, cost(milliseconds.candidate)],
          [active, cost(milliseconds.active)],
        ]}
      />
      {caveat && <p className="small muted">{caveat}</p>}
      {differences.map(({ only, match }) => (
        <p key={`${only} ${match.id}`} className="small muted">
          Only {only === 'active' ? active : candidate} matched {match.subscription}
          {match.key !== null && ` for ${match.key}`}, at {formatDateTime(match.time)}.
        </p>
      ))}
      <div className="row">
        <Button onClick={() => void change('shadow.stop', {}).catch(showFailure('Cannot end the shadow run'))}>
          End the shadow run
        </Button>
      </div>
    </Section>
  );
}
