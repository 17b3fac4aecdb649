import { Pencil } from 'lucide-react';
import { useState, type ReactNode } from 'react';
import { editSubscription, mayReplace, named } from '../draft/actions.ts';
import { openDraft, useDraft } from '../draft/draft.ts';
import { change, usePoll } from '../connection/calls.ts';
import { useRole } from '../connection/connection.ts';
import { chooseWithArrows } from '../ui/arrow-keys.ts';
import { saveOrAsk } from '../ui/conflict.ts';
import { Badge, Button } from '../ui/controls.tsx';
import { Dialog } from '../ui/Dialog.tsx';
import { Diff } from '../ui/Diff.tsx';
import { formatDateTime } from '../ui/format.ts';
import { ListChoice } from '../ui/ListChoice.tsx';
import { Pending } from '../ui/states.tsx';
import { Tabs } from '../ui/Tabs.tsx';
import { toast } from '../ui/toast.ts';

/** The texts that a subscription has had, how they differ, and the way back to one. */
export function VersionsDialog({ id, onClose }: { id: string; onClose: () => void }): ReactNode {
  const { data: versions = [], error } = usePoll('versions.list', { id }, Infinity);
  const [revision, setRevision] = useState<number>();
  const [against, setAgainst] = useState<'change' | 'rollback'>('change');
  const index = Math.max(
    0,
    versions.findIndex((each) => each.revision === revision),
  );
  const [chosen, current] = [versions[index], versions[0]];
  const canRollBack = useRole('analyst') && index > 0;
  const before = index > 0 && against === 'rollback' ? current : versions[index + 1];

  async function rollBack(): Promise<void> {
    const { xml: text, saved } = chosen!;
    if (!(await mayReplace(id, text, true))) return;
    const rolled = await saveOrAsk({
      what: `the subscription ${id}`,
      opened: current!.revision,
      send: (ifRevision) => change('subscriptions.put', { id, text, ifRevision }),
    });
    if (!rolled) return;
    // A draft with edits of its own is left alone.
    const draft = useDraft.getState();
    if (draft.stored === id && draft.text === named(current!.xml, id)) openDraft(named(text, id), rolled);
    toast({ kind: 'done', title: `Rolled ${id} back`, text: `It is as it was on ${formatDateTime(saved)}.` });
    onClose();
  }
  const edit = canRollBack && (
    <Button icon={Pencil} onClick={() => (editSubscription(id, chosen!.xml), onClose())}>
      Open as a draft
    </Button>
  );
  return (
    <Dialog
      title={`Versions of ${id}`}
      action={canRollBack ? 'Roll back to this' : undefined}
      wide
      extra={edit}
      onSubmit={canRollBack ? rollBack : undefined}
      onCancel={onClose}
    >
      <div className="chooser">
        {chosen && current ? (
          <>
            <ul aria-label="Versions" onKeyDown={chooseWithArrows}>
              {versions.map((version) => (
                <ListChoice
                  key={version.revision}
                  chosen={version === chosen}
                  onChoose={() => setRevision(version.revision)}
                >
                  <time className="number">{formatDateTime(version.saved)}</time>
                  <span className="row muted small">
                    <span className="clip">by {version.owner}</span>{' '}
                    {version === current && <Badge tone="good">in force</Badge>}
                  </span>
                </ListChoice>
              ))}
            </ul>
            <div className="stack tight grow">
              {index > 0 ? (
                <Tabs
                  compact
                  label="Differences"
                  tabs={{ change: 'What this save changed', rollback: 'What a rollback would change' }}
                  chosen={against}
                  onChoose={setAgainst}
                />
              ) : (
                <p className="muted small">
                  {versions.length > 1
                    ? 'What the last save changed'
                    : 'This is the only version. Each save of another text adds one.'}
                </p>
              )}
              <div className="scroll" role="group" aria-label="Differences" tabIndex={0}>
                {before ? <Diff before={before.xml} after={chosen.xml} /> : <pre className="code">{chosen.xml}</pre>}
              </div>
            </div>
          </>
        ) : (
          <Pending what="the versions" error={error} />
        )}
      </div>
    </Dialog>
  );
}
