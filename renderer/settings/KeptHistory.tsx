import { Pencil, Plus, Trash2 } from 'lucide-react';
import { useState, type ReactNode } from 'react';
import type { KeptTopic } from '../../broker/features/history/api.ts';
import { describeDuration, plural } from '../../engine/language/index.ts';
import { call, change, usePoll } from '../connection/calls.ts';
import { hrefOf } from '../navigation/route.ts';
import { OwnerBadge } from '../ownership/OwnerBadge.tsx';
import { saveOrAsk, stillThere } from '../ui/conflict.ts';
import { Dialog } from '../ui/Dialog.tsx';
import { Card, Count, Listing } from '../ui/Listing.tsx';
import { confirm } from '../ui/confirm.ts';
import { Button, Facts, IconButton, TextField } from '../ui/controls.tsx';
import { formatBytes, formatDateTime } from '../ui/format.ts';
import { Callout } from '../ui/states.tsx';
import { showFailure } from '../ui/toast.ts';

const MIB = 2 ** 20;

/** A new one has no revision. */
type Kept = KeptTopic & { revision?: string };

interface Props {
  kept: Kept;
  onReload: (theirs: Kept) => void;
  onClose: () => void;
}

function KeepDialog({ kept, onReload, onClose }: Props): ReactNode {
  const [topic, setTopic] = useState(kept.topic);
  const [maxAge, setMaxAge] = useState(kept.maxAge);
  const [size, setSize] = useState(String(kept.maxBytes / MIB));
  async function save(): Promise<void> {
    const saved = await saveOrAsk({
      what: `the limits on the history of ${topic}`,
      opened: kept.revision ?? null,
      send: (ifRevision) =>
        change('history.put', { topic, maxAge, maxBytes: Math.ceil(Number(size) * MIB), ifRevision }),
      reload: async () => onReload(stillThere((await call('history.list', {})).find((each) => each.topic === topic))),
    });
    if (saved) onClose();
  }
  return (
    <Dialog title="A rule for history" action="Save" onSubmit={save} onCancel={onClose}>
      <div className="form-grid">
        <TextField
          wide
          label="Topic"
          hint="+ is one level, and # the rest."
          required
          disabled={kept.topic !== ''}
          value={topic}
          onText={setTopic}
        />
        <TextField
          label="For at most"
          hint="Such as 12h or 30d. With 0s, none."
          required
          value={maxAge}
          onText={setMaxAge}
        />
        <TextField label="Up to, in MiB" type="number" min={0} step="any" required value={size} onText={setSize} />
      </div>
      <p className="muted">Events that are already past these bounds are deleted.</p>
    </Dialog>
  );
}

async function remove({ topic, revision }: Kept): Promise<void> {
  const text = 'Its topics are then kept as the others are. Events past those bounds are deleted.';
  if (await confirm({ title: `Remove the rule for ${topic}?`, text, action: 'Remove' }))
    await change('history.delete', { topic, ifRevision: revision });
}

function Usage(): ReactNode {
  const { data, error } = usePoll('history.usage', {}, 3000);
  return (
    <Card
      title="History"
      note="Every event is kept on disk. These figures are of the topics that have no rule."
      actions={<a href={hrefOf('settings', 'limits')}>Change the limits</a>}
    >
      {!!data?.skipped && (
        <Callout tone="wait">
          {plural(data.skipped, 'event')} could not be kept since the start, because the disk was too slow or full.
        </Callout>
      )}
      <div className="padded">
        {data ? (
          <Facts
            facts={[
              ['Kept for', data.maxAge ? describeDuration(data.maxAge) : 'No time at all'],
              [
                'Size',
                `${formatBytes(data.bytes)} of ${formatBytes(data.maxBytes)}, at which the busiest topics give way`,
              ],
              ['Events', data.count.toLocaleString('en')],
              ['Oldest', data.oldest && formatDateTime(data.oldest)],
            ]}
          />
        ) : (
          <p className="muted" role={error ? 'alert' : undefined}>
            {error ?? 'Loading…'}
          </p>
        )}
      </div>
    </Card>
  );
}

export function KeptHistory(): ReactNode {
  const { data: rules, error } = usePoll('history.list', {}, 3000);
  const [editing, setEditing] = useState<Kept>();
  return (
    <>
      <Usage />
      <Listing
        title="Rules"
        note="A rule keeps some topics for longer, for less time, or not at all."
        className="tall"
        actions={
          <Button
            look="primary"
            icon={Plus}
            onClick={() => setEditing({ topic: '', maxAge: '7d', maxBytes: 1024 * MIB })}
          >
            Add a rule…
          </Button>
        }
        items={rules}
        error={error}
        none="There is none, so all topics are kept alike."
        columns={[['Topic'], ['For at most', 130], ['Up to', 130], ['Events', 130], ['Size', 130], ['', 84]]}
        row={({ count = 0, bytes = 0, ...kept }) => (
          <tr key={kept.topic}>
            <td className="mono">
              <OwnerBadge kind="history" id={kept.topic} />
              {kept.topic}
            </td>
            <td>{parseFloat(kept.maxAge) ? kept.maxAge : 'not kept'}</td>
            <td>{formatBytes(kept.maxBytes)}</td>
            <Count value={count} />
            <td className="number">{formatBytes(bytes)}</td>
            <td className="actions">
              <IconButton icon={Pencil} label={`Edit ${kept.topic}`} onClick={() => setEditing(kept)} />
              <IconButton
                icon={Trash2}
                label={`Remove the rule for ${kept.topic}`}
                onClick={() => void remove(kept).catch(showFailure('Cannot remove it'))}
              />
            </td>
          </tr>
        )}
      />
      {editing && (
        <KeepDialog key={editing.revision} kept={editing} onReload={setEditing} onClose={() => setEditing(undefined)} />
      )}
    </>
  );
}
