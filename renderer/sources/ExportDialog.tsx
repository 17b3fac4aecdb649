import { useEffect, useRef, useState, type ReactNode } from 'react';
import type { EventDetail, ListedEvent } from '../../sdk/api/index.ts';
import { plural } from '../../engine/language/index.ts';
import { call } from '../connection/calls.ts';
import { SelectField } from '../ui/controls.tsx';
import { Dialog } from '../ui/Dialog.tsx';
import { downloadCsv, downloadText } from '../ui/download.ts';
import { formatCount } from '../ui/format.ts';
import { inSlices, mapped } from '../ui/slices.ts';
import { toast } from '../ui/toast.ts';
import type { EventChoice } from './choices.ts';
import { jsonLineOf, tableOf } from './export-formats.ts';
import { wholeEvents } from './whole-events.ts';

const MAX_EVENTS = 100_000;
const MAX_BYTES = 128 * 2 ** 20;
const FORMATS = { csv: 'CSV, for a spreadsheet', jsonl: 'JSON lines' };

/** Oldest first. `cut` if a limit left older ones out. */
async function readHistory(
  choice: EventChoice,
  signal: AbortSignal,
  onCount: (count: number) => void,
): Promise<{ events: EventDetail[]; cut: boolean }> {
  const pages: EventDetail[][] = [];
  let [count, bytes, more] = [0, 0, true];
  while (more && count < MAX_EVENTS && bytes < MAX_BYTES) {
    const page = await call('events.list', { ...choice, before: pages[0]?.[0]!.sequence, limit: 1000, bodies: 65_536 });
    signal.throwIfAborted();
    const fitting = page.events.toReversed().filter(({ size }) => bytes < MAX_BYTES && (bytes += size + 1));
    pages.unshift(await wholeEvents(fitting));
    more = page.more || fitting.length < page.events.length;
    onCount((count += fitting.length));
  }
  return { events: pages.flat(), cut: more };
}

interface Props {
  choice: EventChoice;
  listed: ListedEvent[];
  selected: ListedEvent[];
  onClose: () => void;
}

export function ExportDialog({ choice, listed, selected, onClose }: Props): ReactNode {
  // The list may go on moving behind the dialog.
  const [sets] = useState({ selected, listed });
  const [which, setWhich] = useState<'selected' | 'listed' | 'history'>(selected.length > 1 ? 'selected' : 'history');
  const [format, setFormat] = useState<keyof typeof FORMATS>('csv');
  const [count, setCount] = useState<number>();
  const reading = useRef<AbortController>(null);
  useEffect(() => () => reading.current?.abort(), []);

  async function save(): Promise<void> {
    const { signal } = (reading.current = new AbortController());
    const { events, cut } =
      which === 'history' ? await readHistory(choice, signal, setCount) : { events: await wholeEvents(sets[which]) };
    const name = `${choice.topic.replace(/\/?#$/, '') || 'events'}.${format}`;
    if (format === 'csv') await downloadCsv(name, await inSlices(tableOf(events), signal));
    else downloadText(name, await inSlices(mapped(events, jsonLineOf), signal), 'application/x-ndjson');
    const text = cut ? 'Those are the newest. Older ones were left out at the limit.' : undefined;
    toast({ kind: cut ? 'notice' : 'done', title: `Exported ${plural(events.length, 'event')}`, text });
    onClose();
  }

  return (
    <Dialog title="Export events" action="Export" onSubmit={save} onCancel={onClose}>
      <SelectField
        label="Events"
        hint={which === 'history' ? `The newest ${MAX_EVENTS.toLocaleString('en')} at most, or 128 MiB.` : undefined}
        options={{
          history: 'All in history that fit the topic and the condition',
          listed: `The ${formatCount(sets.listed.length)} in the list`,
          ...(sets.selected.length > 0 && { selected: `The ${formatCount(sets.selected.length)} selected` }),
        }}
        value={which}
        onChoose={setWhich}
      />
      <SelectField label="Format" options={FORMATS} value={format} onChoose={setFormat} />
      {count !== undefined && <p role="status">{plural(count, 'event')} read…</p>}
    </Dialog>
  );
}
