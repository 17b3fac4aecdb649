import { Workflow } from 'lucide-react';
import type { ReactNode } from 'react';
import type { Proposal } from '../../../broker/features/alerting/api/index.ts';
import { plural } from '../../../engine/language/index.ts';
import { usePoll } from '../../connection/calls.ts';
import { useRole } from '../../connection/connection.ts';
import { editSubscription } from '../../draft/actions.ts';
import { Button } from '../../ui/controls.tsx';
import { DetailPane } from '../../ui/DetailPane.tsx';
import { formatCount, formatDateTime, formatLength, withLocalTimes } from '../../ui/format.ts';
import type { Range } from '../../ui/range.ts';
import { Callout, Pending } from '../../ui/states.tsx';

function Proposed({ id, proposal }: { id: string; proposal: Proposal }): ReactNode {
  const { attribute, value, xml, saved, raised, missed, missedCount } = proposal;
  const isAnalyst = useRole('analyst');
  return (
    <li className="card padded stack tight">
      <code>
        {attribute}="{value}"
      </code>
      <p>
        It would have saved <strong>{plural(saved, 'alarm')}</strong>, raised {formatCount(raised)}, and missed{' '}
        <strong>{missedCount ? formatCount(missedCount) : 'none'}</strong>.
      </p>
      {missed.length > 0 && (
        <details className="small">
          <summary>
            The longest that it missed lasted {formatLength(Math.max(...missed.map(({ lasted }) => lasted)))}
          </summary>
          <ul className="bullets">
            {missed.map(({ key, since, lasted }, index) => (
              <li key={index}>
                {key ?? id}: {formatLength(lasted)} from {formatDateTime(since)}
              </li>
            ))}
            {missedCount > missed.length && <li>and {formatCount(missedCount - missed.length)} shorter</li>}
          </ul>
        </details>
      )}
      <div className="row wrap">
        <Button icon={Workflow} disabled={!isAnalyst} onClick={() => editSubscription(id, xml)}>
          Open in the composer
        </Button>
        {!isAnalyst && <span className="muted small">Needs the role analyst.</span>}
      </div>
    </li>
  );
}

/** Each answer costs the broker several backtests, so it is not polled. */
export function Proposals({ id, span, onClose }: { id: string; span: Range; onClose: () => void }): ReactNode {
  const { data, error } = usePoll('alarms.propose', { id, ...span }, Infinity);
  return (
    <DetailPane title={`Proposals for ${id}`} onClose={onClose}>
      {data ? (
        <>
          <p>
            Backtested as it is, for all its keys, it raises {plural(data.raised, 'alarm')}.{' '}
            {data.proposals.length
              ? 'Nothing changes until you save a proposal.'
              : 'No change was found that saves any.'}
          </p>
          {data.notes.length > 0 && <Callout tone="wait">{withLocalTimes(data.notes.join(' '))}</Callout>}
          <ul className="stack proposals">
            {data.proposals.map((proposal) => (
              <Proposed key={`${proposal.attribute} ${proposal.value}`} id={id} proposal={proposal} />
            ))}
          </ul>
        </>
      ) : (
        <Pending what="the proposals" error={error} />
      )}
    </DetailPane>
  );
}
