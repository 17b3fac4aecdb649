/** What a person can do about an alarm. */
import { useState, type ReactNode } from 'react';
import type { AlarmInfo } from '../../broker/features/alerting/api/index.ts';
import { change } from '../connection/calls.ts';
import { currentQuery, currentRoute, navigate } from '../navigation/route.ts';
import { Button, TextField } from '../ui/controls.tsx';
import { Dialog } from '../ui/Dialog.tsx';
import { formatDateTime } from '../ui/format.ts';
import { showFailure, toast } from '../ui/toast.ts';
import { useForm } from '../ui/use-form.ts';

const LONGEST_COMMENT = 1000;

/** The toast names the alarm, since the list may have moved under the pointer. */
export function acknowledge({ id, title }: AlarmInfo): Promise<void> {
  return change('alarms.acknowledge', { id }).then(({ active }) => {
    toast({ kind: 'done', title: 'Acknowledged', text: title });
    // One that is over has now left the list, and has no detail any more.
    if (!active && currentRoute()[2] === id) navigate('alarms', 'now', currentQuery());
  }, showFailure('Cannot acknowledge it'));
}

export function unshelve({ id }: AlarmInfo): void {
  change('alarms.unshelve', { id }).catch(showFailure('Cannot unshelve it'));
}

export function ShelveDialog({ alarm, onClose }: { alarm: AlarmInfo; onClose: () => void }): ReactNode {
  const { form, bind } = useForm({ for: '1h', comment: '' });
  async function shelve(): Promise<void> {
    const comment = form.comment.trim() || undefined;
    const { shelvedUntil } = await change('alarms.shelve', { id: alarm.id, for: form.for, comment });
    if (shelvedUntil) toast({ kind: 'done', title: `Shelved until ${formatDateTime(shelvedUntil)}` });
    onClose();
  }
  return (
    <Dialog title="Shelve" action="Shelve" onSubmit={shelve} onCancel={onClose}>
      <strong>{alarm.title}</strong>
      <p className="muted">Nobody is told of it for this long. It returns if it is still active then.</p>
      <TextField label="For" hint="Such as 30m, 8h or 7d." required {...bind('for')} />
      <TextField label="Comment" maxLength={LONGEST_COMMENT} {...bind('comment')} />
    </Dialog>
  );
}

export function CommentForm({ id }: { id: string }): ReactNode {
  const [text, setText] = useState('');
  const [busy, setBusy] = useState(false);
  function send(): void {
    setBusy(true);
    change('alarms.comment', { id, comment: text.trim() })
      .then(() => setText((now) => (now === text ? '' : now)), showFailure('Cannot add the comment'))
      .finally(() => setBusy(false));
  }
  return (
    <form
      className="row"
      onSubmit={(event) => {
        event.preventDefault();
        send();
      }}
    >
      <input
        className="grow"
        aria-label="Add a comment"
        placeholder="Add a comment"
        maxLength={LONGEST_COMMENT}
        value={text}
        onChange={({ target }) => setText(target.value)}
      />
      <Button type="submit" disabled={busy || !text.trim()}>
        Comment
      </Button>
    </form>
  );
}
