import { useEffect, useRef, useState, type ReactNode } from 'react';
import type { ListedEvent } from '../../sdk/api/index.ts';
import { plural } from '../../engine/language/index.ts';
import { call } from '../connection/calls.ts';
import { brokerNow } from '../connection/connection.ts';
import { Button, CopyButton, SelectField } from '../ui/controls.tsx';
import { Dialog } from '../ui/Dialog.tsx';
import { downloadText } from '../ui/download.ts';
import { formatBytes, formatCount, formatDateTime, formatShare, withLocalTimes } from '../ui/format.ts';
import { isoOf, startOf } from '../ui/range.ts';
import { Callout } from '../ui/states.tsx';
import { toast } from '../ui/toast.ts';
import type { EventChoice } from './choices.ts';
import { ExportFile } from './export-formats.ts';
import { MAX_BYTES, readRange, tailCommand, type Reading } from './export-range.ts';
import { wholeEvent, wholeEvents } from './whole-events.ts';

const FORMATS = { csv: 'CSV, for a spreadsheet', jsonl: 'JSON lines' };

type Outcome = Reading & { count: number; command: string };

/** It stays until it is closed, as a toast would not. */
function Shortfall({ outcome, onClose }: { outcome: Outcome; onClose: () => void }): ReactNode {
  const { count, cut, last, notes, command } = outcome;
  const why = cut === 'full' ? `A page can hold ${formatBytes(MAX_BYTES)}.` : 'You stopped it.';
  return (
    <Dialog title={`Exported ${plural(count, 'event')}`} onCancel={onClose}>
      {cut && (
        <>
          <Callout tone="wait">
            <strong>The file is not complete.</strong> {why}{' '}
            {last && `It ends with an event of ${formatDateTime(last)}.`}
          </Callout>
          <p>This command prints the whole range, of any size:</p>
          <div className="row">
            <code className="code grow">{command}</code>
            <CopyButton label="Copy the command" text={command} />
          </div>
        </>
      )}
      {notes.length > 0 && <Callout tone="wait">{withLocalTimes(notes.join(' '))}</Callout>}
    </Dialog>
  );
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
  const [status, setStatus] = useState<{ text: string; stop?: () => void }>();
  const [outcome, setOutcome] = useState<Outcome>();
  const working = useRef<AbortController>(null);
  useEffect(() => () => working.current?.abort(), []);

  async function read(file: ExportFile, signal: AbortSignal): Promise<Outcome> {
    const now = brokerNow();
    // "An hour ago" would be another time for each page.
    const range = { ...choice, from: choice.from && isoOf(startOf(choice.from, now)) };
    let isStopped = false;
    const reading = await readRange(range, {
      ...{ file, whole: wholeEvent, list: (input) => call('events.list', input, signal) },
      goesOn({ progress }) {
        const text = `${plural(file.count, 'event')} read, about ${formatShare(progress)}…`;
        setStatus({ text, stop: () => (isStopped = true) });
        return !isStopped;
      },
    });
    return { ...reading, count: file.count, command: tailCommand(range, isoOf(now)) };
  }

  async function save(): Promise<void> {
    const { signal } = (working.current = new AbortController());
    const file = new ExportFile();
    const name = `${choice.topic.replace(/\/?#$/, '') || 'events'}.${format}`;
    const reading = which === 'history' ? await read(file, signal) : undefined;
    if (which !== 'history') for (const event of await wholeEvents(sets[which])) file.add(event);
    setStatus({ text: `Writing ${plural(file.count, 'event')}…` });
    if (format === 'csv') downloadText(name, await file.csv(signal), 'text/csv');
    else downloadText(name, file.jsonLines(), 'application/x-ndjson');
    if (reading?.cut || reading?.notes.length) return setOutcome(reading);
    toast({ kind: 'done', title: `Exported ${plural(file.count, 'event')}` });
    onClose();
  }

  if (outcome) return <Shortfall outcome={outcome} onClose={onClose} />;
  return (
    <Dialog
      title="Export events"
      action="Export"
      extra={status?.stop && <Button onClick={status.stop}>Stop and save</Button>}
      onSubmit={() => save().finally(() => setStatus(undefined))}
      onCancel={onClose}
    >
      <SelectField
        label="Events"
        hint={which === 'history' ? `Up to ${formatBytes(MAX_BYTES)}. tocsin tail --from has no bound.` : undefined}
        options={{
          history: `All in ${choice.from ? 'the time range' : 'history'} that fit the topic and the condition`,
          listed: `The ${formatCount(sets.listed.length)} in the list`,
          ...(sets.selected.length > 0 && { selected: `The ${formatCount(sets.selected.length)} selected` }),
        }}
        value={which}
        onChoose={setWhich}
      />
      <SelectField label="Format" options={FORMATS} value={format} onChoose={setFormat} />
      {status && <p role="status">{status.text}</p>}
    </Dialog>
  );
}
