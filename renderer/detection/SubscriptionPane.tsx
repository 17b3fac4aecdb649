import { Pencil, Trash2 } from 'lucide-react';
import { useState, type ReactNode } from 'react';
import type { SubscriptionCounters, SubscriptionInfo } from '../../broker/api/index.ts';
import { plural } from '../../broker/language/index.ts';
import { navigate } from '../app/route.ts';
import { editSubscription } from '../composer/actions.ts';
import { change, usePoll } from '../connection/calls.ts';
import { confirm } from '../ui/confirm.ts';
import { Badge, Button, IconButton, SearchBox } from '../ui/controls.tsx';
import { Callout, Pending } from '../ui/states.tsx';
import { showFailure } from '../ui/toast.ts';
import type { Marks } from './explanation.ts';
import { LiveTree } from './LiveTree.tsx';
import { StateBadge } from './status.tsx';
import { WaitingTable } from './WaitingTable.tsx';

const DROPS: Record<Exclude<keyof SubscriptionCounters, 'events' | 'matches'>, (count: number) => string> = {
  withoutKey: (count) => `${plural(count, 'event')} left out for lack of a key`,
  late: (count) => `${plural(count, 'event')} too late for the event clock`,
  limited: (count) => `${plural(count, 'match', 'matches')} held back by a limit`,
  droppedOccurrences: (count) => `${plural(count, 'waiting occurrence')} dropped at the cap`,
  droppedKeys: (count) => `${plural(count, 'key')} dropped at the cap`,
  droppedEvents: (count) => `${plural(count, 'event')} dropped while waiting for the event clock`,
  cutShort: (count) => `${plural(count, 'search', 'searches')} cut short at the cap on work`,
};

async function deleteSubscription(id: string): Promise<void> {
  const text = 'It is removed with all that waits in it. This cannot be undone.';
  if (!(await confirm({ title: `Delete ${id}?`, text, action: 'Delete' }))) return;
  await change('subscriptions.delete', { id });
  navigate('detection');
}

function Head({ subscription }: { subscription: SubscriptionInfo }): ReactNode {
  const { id, state, reason, durable, revision, counters } = subscription;
  const drops = Object.entries(DROPS).flatMap(([name, describe]) => {
    const count = counters[name as keyof typeof DROPS];
    return count ? [describe(count)] : [];
  });
  return (
    <>
      <div className="bar">
        <h1 className="clip" title={`Revision ${revision}`}>
          {id}
        </h1>
        <StateBadge state={state} />
        {durable && <Badge>durable</Badge>}
        <span className="grow muted small number clip">
          {plural(counters.matches, 'match', 'matches')} from {plural(counters.events, 'event')}
        </span>
        <Button icon={Pencil} onClick={() => editSubscription(id)}>
          Edit
        </Button>
        <IconButton
          icon={Trash2}
          label={`Delete ${id}`}
          onClick={() => void deleteSubscription(id).catch(showFailure(`Cannot delete ${id}`))}
        />
      </div>
      {reason && <Callout>{reason}</Callout>}
      {drops.length > 0 && <Callout tone="wait">{drops.join('; ')}.</Callout>}
    </>
  );
}

export function SubscriptionPane({ id, marks }: { id: string; marks?: Marks }): ReactNode {
  const [key, setKey] = useState('');
  const { data: state, error } = usePoll('subscriptions.state', { id, key: key || undefined }, 500);
  const { data: vocabulary } = usePoll('language.vocabulary', {}, Infinity);
  // A pattern that has shown a key keeps its room for keys, also while none waits.
  const [keyed, setKeyed] = useState(false);
  if (!keyed && state?.keys.some((each) => each !== null)) setKeyed(true);
  if (!state || !vocabulary)
    return (
      <div className="pane grow">
        <Pending what={id} error={error} />
      </div>
    );
  const { tree, now, keys, keyCount } = state;
  return (
    <div className="pane grow">
      <Head subscription={state} />
      {tree ? (
        <>
          <LiveTree tree={tree} now={now} vocabulary={vocabulary} keyed={keyed} marks={marks} />
          <section className="pane waiting-pane" aria-label="Waiting">
            <div className="bar">
              <h2>Waiting</h2>
              <span className="grow muted small">
                {keyed &&
                  !key &&
                  (keyCount > keys.length ? `the ${keys.length} most recently active of ` : '') +
                    plural(keyCount, 'key')}
              </span>
              {keyed && (
                <>
                  <SearchBox label="Show one key" list="keys" value={key} onText={setKey} />
                  <datalist id="keys">
                    {keys.map((each) => (
                      <option key={each} value={each ?? ''} />
                    ))}
                  </datalist>
                </>
              )}
            </div>
            <WaitingTable tree={tree} now={now} vocabulary={vocabulary} />
          </section>
        </>
      ) : (
        <div className="padded">
          <pre className="code">{state.shorthand}</pre>
        </div>
      )}
    </div>
  );
}
