import { Pencil, Plus, Trash2 } from 'lucide-react';
import { useState, type ReactNode } from 'react';
import type { KeptTopic } from '../../broker/features/history/api.ts';
import { plural } from '../../engine/language/index.ts';
import { call, change, usePoll } from '../connection/calls.ts';
import { saveOrAsk, stillThere } from '../ui/conflict.ts';
import { Dialog } from '../ui/Dialog.tsx';
import { Count, Listing } from '../ui/Listing.tsx';
import { confirm } from '../ui/confirm.ts';
import { Button, IconButton, TextField } from '../ui/controls.tsx';
import { formatBytes } from '../ui/format.ts';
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
    <Dialog title="Keep history on disk" action="Save" onSubmit={save} onCancel={onClose}>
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
        <TextField label="For at most" hint="Such as 12h or 30d." required value={maxAge} onText={setMaxAge} />
        <TextField label="Up to, in MiB" type="number" min={0} step="any" required value={size} onText={setSize} />
      </div>
    </Dialog>
  );
}

async function remove({ topic, revision }: Kept, count: number): Promise<void> {
  const text = `The ${plural(count, 'event')} on disk will be deleted. This cannot be undone.`;
  if (await confirm({ title: `Stop keeping ${topic}?`, text, action: 'Delete' }))
    await change('history.delete', { topic, ifRevision: revision });
}

export function KeptHistory(): ReactNode {
  const { data: rules, error } = usePoll('history.list', {}, 3000);
  const [editing, setEditing] = useState<Kept>();
  return (
    <>
      <Listing
        title="Topics kept on disk"
        note="The event list and charts reach back through these, even after a restart."
        className="tall"
        actions={
          <Button
            look="primary"
            icon={Plus}
            onClick={() => setEditing({ topic: '', maxAge: '7d', maxBytes: 1024 * MIB })}
          >
            Keep a topic…
          </Button>
        }
        items={rules}
        error={error}
        none="None is kept. History holds only the newest events, in memory."
        columns={[['Topic'], ['For at most', 130], ['Up to', 130], ['Events', 130], ['Size', 130], ['', 84]]}
        row={({ count = 0, bytes = 0, ...kept }) => (
          <tr key={kept.topic}>
            <td className="mono">{kept.topic}</td>
            <td>{kept.maxAge}</td>
            <td>{formatBytes(kept.maxBytes)}</td>
            <Count value={count} />
            <td className="number">{formatBytes(bytes)}</td>
            <td className="actions">
              <IconButton icon={Pencil} label={`Edit ${kept.topic}`} onClick={() => setEditing(kept)} />
              <IconButton
                icon={Trash2}
                label={`Stop keeping ${kept.topic}`}
                onClick={() => void remove(kept, count).catch(showFailure('Cannot delete it'))}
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
