import { Download, History, Pencil, Rewind, Trash2 } from 'lucide-react';
import { useMemo, useState, type ReactNode } from 'react';
import type { SubscriptionInfo } from '../../sdk/api/index.ts';
import { checkSubscription, plural } from '../../engine/language/index.ts';
import { useCommands } from '../navigation/commands.ts';
import { currentQuery, navigate, navigateLater, useOption, useSearch } from '../navigation/route.ts';
import { editSubscription } from '../draft/actions.ts';
import { sentenceOf } from '../draft/sentence.ts';
import { change, usePoll } from '../connection/calls.ts';
import { brokerNow, useRole } from '../connection/connection.ts';
import { dependantsOf } from '../dependants/dependants.ts';
import { OwnerBadge } from '../ownership/OwnerBadge.tsx';
import { confirm } from '../ui/confirm.ts';
import { Badge, Button, IconButton, SearchBox } from '../ui/controls.tsx';
import { Callout, Pending } from '../ui/states.tsx';
import { Tabs } from '../ui/Tabs.tsx';
import { showFailure } from '../ui/toast.ts';
import { Automata } from './Automata.tsx';
import { describeDrops } from './drops.ts';
import type { Marks } from './explanation.ts';
import { LiveTree } from './LiveTree.tsx';
import { RewindBar } from './Rewind.tsx';
import type { Rewinding } from './use-rewind.ts';
import { SkippedEvents } from './SkippedEvents.tsx';
import { StateBadge } from './status.tsx';
import { exportSubscriptions } from './transfer.ts';
import { useLiveState } from './use-live-state.ts';
import { VersionsDialog } from './VersionsDialog.tsx';
import { WaitingTable } from './WaitingTable.tsx';

async function deleteSubscription({ id, revision }: SubscriptionInfo): Promise<void> {
  const text = 'It is removed with its versions and all that waits in it. This cannot be undone.';
  const dependants = await dependantsOf(`subscription:${id}`);
  if (!(await confirm({ title: `Delete ${id}?`, text, dependants, action: 'Delete' }))) return;
  const goOn = navigateLater();
  await change('subscriptions.delete', { id, ifRevision: revision });
  goOn('detection');
}

function Head({ subscription }: { subscription: SubscriptionInfo }): ReactNode {
  const { id, state, reason, durable, counters, skipped } = subscription;
  const [showsVersions, setShowsVersions] = useState(false);
  const isAnalyst = useRole('analyst');
  const drops = describeDrops(
    // Those that are listed by source need no line of their own.
    skipped.length ? { ...counters, late: 0, untested: 0 } : counters,
  );
  const exportIt = (): void => void exportSubscriptions([id]).catch(showFailure(`Cannot export ${id}`));
  const rewind = (): void => navigate('detection', id, { ...currentQuery(), at: new Date(brokerNow()).toISOString() });
  useCommands([
    { id: 'detection.rewind', title: `Rewind ${id}`, run: rewind },
    ...(isAnalyst ? [{ id: 'detection.edit', title: `Edit ${id}`, run: () => editSubscription(id) }] : []),
    { id: 'detection.versions', title: `Versions of ${id}…`, run: () => setShowsVersions(true) },
    { id: 'detection.export', title: `Export ${id}`, run: exportIt },
  ]);
  return (
    <>
      <div className="bar">
        <h1 className="clip">{id}</h1>
        <StateBadge state={state} />
        <OwnerBadge kind="subscription" id={id} />
        {!durable && (
          <Badge tone="wait" title="What waits is lost at a restart">
            not durable
          </Badge>
        )}
        <span className="grow muted small number clip">
          {plural(counters.matches, 'match', 'matches')} from {plural(counters.events, 'event')}
        </span>
        <Button icon={Pencil} disabled={!isAnalyst} onClick={() => editSubscription(id)}>
          Edit
        </Button>
        <span className="number">
          <IconButton icon={Rewind} label="Rewind" onClick={rewind} />
          <IconButton icon={History} label="Versions" onClick={() => setShowsVersions(true)} />
          <IconButton icon={Download} label={`Export ${id}`} onClick={exportIt} />
          <IconButton
            icon={Trash2}
            disabled={!isAnalyst}
            label={`Delete ${id}`}
            onClick={() => void deleteSubscription(subscription).catch(showFailure(`Cannot delete ${id}`))}
          />
        </span>
      </div>
      {reason && <Callout>{reason}</Callout>}
      {drops.length > 0 && <Callout tone="wait">{drops.join('; ')}.</Callout>}
      <SkippedEvents skipped={skipped} />
      {showsVersions && <VersionsDialog id={id} onClose={() => setShowsVersions(false)} />}
    </>
  );
}

export function SubscriptionPane({
  id,
  marks,
  rewinding,
}: {
  id: string;
  marks?: Marks;
  rewinding: Rewinding;
}): ReactNode {
  const [key, setKey] = useSearch('key');
  const [tab = 'waiting', setTab] = useOption('show', ['waiting', 'automaton']);
  const { data: state, error, flow } = useLiveState(id, key);
  const { data: vocabulary } = usePoll('language.vocabulary', {}, Infinity);
  const past = rewinding.data;
  const present = usePoll('automata.list', { id }, 2000).data;
  const automata = (!past && present) || [];
  const shorthand = past?.shorthand ?? state?.shorthand;
  const subscription = useMemo(
    () => (shorthand && vocabulary ? checkSubscription(shorthand, vocabulary, { id }).subscription : undefined),
    [id, shorthand, vocabulary],
  );
  if (!state || !vocabulary)
    return (
      <div className="pane grow">
        <Pending what={id} error={error} />
      </div>
    );
  const { tree, now, keys, keyCount } = past ?? state;
  const keyed = subscription?.keyed ?? keys.some((each) => each !== null);
  return (
    <div className="pane grow">
      <Head subscription={state} />
      {rewinding.moment && <RewindBar rewinding={rewinding} revision={state.revision} />}
      {subscription && (
        <section className="sentence" aria-label="In words" tabIndex={0}>
          {sentenceOf(subscription, vocabulary)}
        </section>
      )}
      {tree ? (
        <>
          <LiveTree {...{ tree, now, vocabulary, marks }} flow={past ? undefined : flow} lines={keyed ? 3 : 1} />
          <section className="pane waiting-pane" aria-label="Waiting">
            <div className="bar">
              {automata.length ? (
                <Tabs
                  compact
                  label="What waits"
                  tabs={{ waiting: 'Waiting', automaton: 'Automaton' }}
                  chosen={tab}
                  onChoose={setTab}
                />
              ) : (
                <h2>Waiting</h2>
              )}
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
            {automata.length && tab === 'automaton' ? (
              <Automata automata={automata} tree={tree} />
            ) : (
              <WaitingTable tree={tree} now={now} vocabulary={vocabulary} />
            )}
          </section>
        </>
      ) : (
        <div className="padded">
          <pre className="code">{shorthand}</pre>
        </div>
      )}
    </div>
  );
}
