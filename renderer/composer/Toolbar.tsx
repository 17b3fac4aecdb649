import { FilePlus2, Play, Redo2, Undo2 } from 'lucide-react';
import { useEffect, useEffectEvent, useState, type ReactNode } from 'react';
import { messageOf } from '../../broker/api/index.ts';
import { usePoll } from '../connection/calls.ts';
import { StateBadge } from '../detection/status.tsx';
import { Badge, Button, IconButton } from '../ui/controls.tsx';
import { Callout } from '../ui/states.tsx';
import { editSubscription, saveDraft, startPattern } from './actions.ts';
import { editTree, redo, undo, useDraft } from './draft.ts';
import { setAttribute } from './edits.ts';

export function Toolbar(): ReactNode {
  const { text, root, readable, stored, past, future } = useDraft();
  const subscriptions = usePoll('subscriptions.list', {}, 3000).data ?? [];
  const [saving, setSaving] = useState(false);
  const [refusal, setRefusal] = useState<{ text: string; message: string }>();
  const name = root.attributes.id ?? '';
  const current = subscriptions.find(({ id }) => id === stored && id === name);

  function save(switchOn: boolean): void {
    setSaving(true);
    setRefusal(undefined);
    saveDraft(switchOn)
      .catch((error: unknown) => setRefusal({ text, message: messageOf(error) }))
      .finally(() => setSaving(false));
  }

  const onKeyDown = useEffectEvent((event: KeyboardEvent) => {
    if (!(event.ctrlKey || event.metaKey) || event.defaultPrevented) return;
    const action = { z: event.shiftKey ? redo : undo, y: redo, s: () => save(false) }[event.key.toLowerCase()];
    if (!action) return;
    event.preventDefault();
    action();
  });
  useEffect(() => {
    const listener = (event: KeyboardEvent): void => onKeyDown(event);
    window.addEventListener('keydown', listener);
    return () => window.removeEventListener('keydown', listener);
  }, []);

  return (
    <>
      <div className="bar">
        <input
          className="draft-name"
          aria-label="Name of the subscription"
          placeholder="Name"
          spellCheck={false}
          disabled={!readable}
          value={name}
          onChange={({ target }) => editTree((tree) => setAttribute(tree, [], 'id', target.value), 'name')}
        />
        {current ? <StateBadge state={current.state} /> : <Badge>draft</Badge>}
        <span className="grow" />
        <IconButton icon={Undo2} label="Undo" disabled={!past.length} onClick={undo} />
        <IconButton icon={Redo2} label="Redo" disabled={!future.length} onClick={redo} />
        <Button icon={FilePlus2} onClick={() => startPattern()}>
          New
        </Button>
        <select
          className="menu"
          aria-label="Open a subscription"
          value=""
          disabled={!subscriptions.length}
          onChange={({ target }) => editSubscription(target.value)}
        >
          <option value="" hidden>
            Open…
          </option>
          {subscriptions.map(({ id }) => (
            <option key={id}>{id}</option>
          ))}
        </select>
        <Button disabled={saving} onClick={() => save(false)}>
          Save
        </Button>
        <Button icon={Play} look="primary" disabled={saving} onClick={() => save(true)}>
          Save and switch on
        </Button>
      </div>
      {refusal?.text === text && (
        <Callout>
          <strong>Not saved:</strong> {refusal.message}
        </Callout>
      )}
    </>
  );
}
