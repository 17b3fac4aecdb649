/** Starting a subscription from the past: the suggestion, and the dialog. */
import { Rewind } from 'lucide-react';
import { useEffect, useRef, useState, type ReactNode } from 'react';
import type { Output } from '../../sdk/api/index.ts';
import { describeDuration, formatDuration, plural } from '../../engine/language/index.ts';
import { saveDraft } from '../draft/actions.ts';
import { useDraft } from '../draft/draft.ts';
import { lookBackOf, needsWarmUp } from '../draft/look-back.ts';
import { navigate } from '../navigation/route.ts';
import { Button, TextField } from '../ui/controls.tsx';
import { Dialog } from '../ui/Dialog.tsx';
import { formatDateTime, withLocalTimes } from '../ui/format.ts';
import { Callout } from '../ui/states.tsx';

/** A pattern that looks back no further is right soon enough by itself. */
const SHORT = 60_000;

export function WarmUpHint({ onOpen }: { onOpen: () => void }): ReactNode {
  const root = useDraft((draft) => draft.root);
  const span = lookBackOf(root);
  if (!needsWarmUp(root) || span <= SHORT) return null;
  return (
    <Callout tone="wait">
      <div className="row">
        <span className="grow">
          This pattern looks back {describeDuration(span)}, and a new subscription knows nothing of that time. Started
          from the past, it is right at once.
        </span>
        <Button icon={Rewind} onClick={onOpen}>
          Start from the past…
        </Button>
      </div>
    </Callout>
  );
}

function Warmed({
  saved: { id, warmed },
  onClose,
}: {
  saved: Output<'subscriptions.put'>;
  onClose: () => void;
}): ReactNode {
  const { from, events, matches, notes } = warmed!;
  return (
    <Dialog
      title={`${id} is switched on`}
      action="Show it in Detection"
      dismissal="Close"
      onSubmit={() => navigate('detection', id)}
      onCancel={onClose}
    >
      <p>
        It has taken in {plural(events, 'event')} since {formatDateTime(from)}.
      </p>
      {matches > 0 ? (
        <Callout tone="wait">
          <strong>
            {plural(matches, 'match', 'matches')} in that time {matches === 1 ? 'was' : 'were'} not sent.
          </strong>{' '}
          Only matches from now on are. A backtest lists those of the past.
        </Callout>
      ) : (
        <p>Nothing matched in that time, and nothing was sent.</p>
      )}
      {notes.length > 0 && <Callout tone="wait">{withLocalTimes(notes.join(' '))}</Callout>}
    </Dialog>
  );
}

export function WarmUpDialog({ isStored, onClose }: { isStored: boolean; onClose: () => void }): ReactNode {
  const [from, setFrom] = useState(() => formatDuration(lookBackOf(useDraft.getState().root) || 3_600_000));
  const [isReading, setReading] = useState(false);
  const [saved, setSaved] = useState<Output<'subscriptions.put'>>();
  const reading = useRef<AbortController>(null);
  useEffect(() => () => reading.current?.abort(), []);
  async function start(): Promise<void> {
    const { signal } = (reading.current = new AbortController());
    setReading(true);
    setSaved(await saveDraft(true, { from: from.trim(), signal }).finally(() => setReading(false)));
  }
  if (saved) return <Warmed saved={saved} onClose={onClose} />;
  return (
    <Dialog title="Start from the past" action="Save and switch on" onSubmit={start} onCancel={onClose}>
      <p className="muted">
        It first takes in history, so that its windows, silences and sequences are right at once. Matches that it finds
        there are not sent.{isStored && ' What waits in it now is replaced.'}
      </p>
      <TextField
        label="From"
        hint="How long ago, such as 24h, or a time, such as 2026-03-01T08:00Z."
        required
        value={from}
        onText={setFrom}
      />
      {isReading && <p role="status">Reading history…</p>}
    </Dialog>
  );
}
