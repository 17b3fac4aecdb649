/** What saving the draft would change, by a replay of history. */
import { useCallback, useState, type ReactNode } from 'react';
import type { ChangePreview } from '../../broker/features/analysis/api/index.ts';
import { plural } from '../../engine/language/index.ts';
import { failureOf, useRepeat, type Polled, type Step } from '../connection/calls.ts';
import { Badge, Section, SelectField } from '../ui/controls.tsx';
import { Dialog } from '../ui/Dialog.tsx';
import { formatCount, formatDateTime, withLocalTimes } from '../ui/format.ts';
import { Callout, Pending } from '../ui/states.tsx';

const RANGES = { '1h': 'The last hour', '1d': 'The last day', '7d': 'The last 7 days', '30d': 'The last 30 days' };
const TONES = { gained: 'good', lost: 'bad', altered: 'wait' } as const;
const MOST_LISTED = 100;

function usePreview(id: string, text: string, from: string): Polled<ChangePreview> {
  const [polled, setPolled] = useState<Polled<ChangePreview> & { from?: string }>({});
  const step = useCallback<Step>(
    async (api, signal) => {
      try {
        let next: string | undefined;
        do {
          const data = await api.call(
            'changes.preview',
            { subscriptions: { [id]: text }, from, seconds: 1, next },
            signal,
          );
          setPolled({ from, data });
          next = data.next;
        } while (next);
      } catch (thrown) {
        const error = failureOf(thrown, signal);
        if (error) setPolled({ from, error });
      }
    },
    [id, text, from],
  );
  useRepeat(step, Infinity);
  return polled.from === from ? polled : {};
}

function Table({ title, head, rows }: { title: string; head: string[]; rows: ReactNode[][] }): ReactNode {
  if (!rows.length) return null;
  return (
    <Section title={title}>
      <table className="change-table" aria-label={title}>
        <thead>
          <tr>
            {head.map((name) => (
              <th key={name}>{name}</th>
            ))}
          </tr>
        </thead>
        <tbody>
          {rows.map((cells, index) => (
            <tr key={index}>
              {cells.map((cell, at) => (
                <td key={at}>{typeof cell === 'number' ? formatCount(cell) : cell}</td>
              ))}
            </tr>
          ))}
        </tbody>
      </table>
    </Section>
  );
}

function Difference({ preview }: { preview: ChangePreview }): ReactNode {
  const { subscriptions, matches, told, notes, eventCount, more, from, reached } = preview;
  if (!subscriptions.length) return <p role="status">It is stored as it is. Nothing would change.</p>;
  const total = (way: keyof typeof TONES): number => subscriptions.reduce((sum, each) => sum + each[way], 0);
  const all = total('gained') + total('lost') + total('altered');
  return (
    <>
      <p role="status">
        <strong>
          {all
            ? `${plural(total('gained'), 'match', 'matches')} gained, ${formatCount(total('lost'))} lost, ${formatCount(total('altered'))} altered`
            : 'The same matches'}
        </strong>
        , over {plural(eventCount, 'event')} from {formatDateTime(from)} to {formatDateTime(reached)}
        {more ? ', so far…' : '.'}
      </p>
      {notes.length > 0 && <Callout tone="wait">{withLocalTimes(notes.join(' '))}</Callout>}
      <Table
        title="Subscriptions"
        head={['Name', 'Matches now', 'With the change', 'Gained', 'Lost', 'Altered']}
        rows={subscriptions.map(({ id, change, before, after, gained, lost, altered }) => [
          change === 'downstream' ? `${id}, which reads its matches` : id,
          before,
          after,
          gained,
          lost,
          altered,
        ])}
      />
      <Table
        title="Who would have been told"
        head={['Name', 'Of more matches', 'Of fewer']}
        rows={told.map(({ to, gained, lost }) => [to, gained, lost])}
      />
      <Table
        title={all > MOST_LISTED ? `The newest ${MOST_LISTED} that differ` : 'The matches that differ'}
        head={['Match', 'Time', 'Of', 'Now', 'With the change']}
        rows={matches
          .slice(-MOST_LISTED)
          .toReversed()
          .map(({ change, cleared, time, subscription, key, before, after }) => [
            <Badge tone={TONES[change]}>{cleared ? `${change} end` : change}</Badge>,
            formatDateTime(time),
            key === null ? subscription : `${subscription}, for ${key}`,
            before,
            after,
          ])}
      />
    </>
  );
}

export default function ChangeDialog(props: {
  id: string;
  text: string;
  onSave: () => void;
  onClose: () => void;
}): ReactNode {
  const [from, setFrom] = useState<keyof typeof RANGES>('7d');
  const { data, error } = usePreview(props.id, props.text, from);
  return (
    <Dialog
      wide
      title="What would this change do?"
      action="Save"
      dismissal="Go on editing"
      onSubmit={props.onSave}
      onCancel={props.onClose}
    >
      <div className="change-range">
        <SelectField label="Replay" options={RANGES} value={from} onChoose={setFrom} />
      </div>
      {data ? <Difference preview={data} /> : <Pending what="the replay" error={error} />}
    </Dialog>
  );
}
