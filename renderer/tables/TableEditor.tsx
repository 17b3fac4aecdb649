import { Download, SlidersHorizontal, Trash2, Upload } from 'lucide-react';
import { useCallback, useState, type ReactNode } from 'react';
import type { FileChoices } from '../../broker/features/analysis/api/index.ts';
import { plural, printLiteral, printName, readNumber } from '../../engine/language/index.ts';
import { messageOf, type Revised, type Table } from '../../sdk/api/index.ts';
import { useCommands } from '../navigation/commands.ts';
import { hrefOf, navigate, navigateLater } from '../navigation/route.ts';
import { ChoicesDialog, Question, type Choice } from '../files/Choices.tsx';
import { pickFiles, useFileDrop } from '../files/upload.ts';
import { change, usePoll } from '../connection/calls.ts';
import { dependantsOf } from '../dependants/dependants.ts';
import { confirm } from '../ui/confirm.ts';
import { Badge, Button, CopyButton, IconButton } from '../ui/controls.tsx';
import { downloadCsv, type Cell } from '../ui/download.ts';
import { inSlices, mapped, useSliced } from '../ui/slices.ts';
import { Callout, Pending } from '../ui/states.tsx';
import { showFailure, toast } from '../ui/toast.ts';
import { Grid } from './Grid.tsx';
import { faultOf } from './edits.ts';
import { importTable, saveTable, setUnsaved, useUnsaved } from './store.ts';
import { useStored } from './use-stored.ts';

const CHOICES: Choice[] = ['delimiter', 'decimal', 'encoding', 'headerLine', 'sheet'];
const MAX_READERS = 5;

/** A negative number must not be taken for a formula. */
const asCell = (text: string): Cell => (String(readNumber(text)) === text ? readNumber(text) : text);

async function exportTable(name: string, { columns, rows }: Table): Promise<void> {
  await downloadCsv(`${name}.csv`, [columns, ...(await inSlices(mapped(rows, (row) => row.map(asCell))))]);
}

/** `listed` is its revision in the list of tables, if it is stored. */
export default function TableEditor({ name, listed }: { name: string; listed: string | undefined }): ReactNode {
  const isStored = listed !== undefined;
  const { data: read, time = 0, error } = useStored(name);
  // Reading a large table back takes a while, in which the rows from before the save must not show.
  const [saved, setSaved] = useState<{ table: Revised<Table>; time: number }>();
  const stored = saved && saved.time > time ? saved.table : read;
  const unsaved = useUnsaved((all) => all.get(name));
  const { data: map } = usePoll('map.get', { node: `table:${name}`, limit: 1 }, 60_000);
  const readers = map?.dependants.find(({ kind, direct }) => direct && kind === 'subscription')?.names ?? [];
  const [choosing, setChoosing] = useState(false);
  const [refusal, setRefusal] = useState<{ of: unknown; text: string }>();
  const table = unsaved ? unsaved.table : stored;
  const opened = unsaved ? unsaved.opened : (stored?.revision ?? listed ?? null);
  const imported = unsaved?.imported;
  const edited = unsaved?.table;
  const check = useCallback(() => faultOf(edited!), [edited]);
  const fault = useSliced(edited && check);

  function save(): void {
    if (!unsaved?.table) return;
    saveTable(name, unsaved).then(
      (sent) => {
        if (!sent) return;
        setSaved({ table: sent, time: performance.now() });
        toast({ kind: 'done', title: `Saved ${name}` });
      },
      (thrown: unknown) => setRefusal({ of: unsaved, text: messageOf(thrown) }),
    );
  }
  function discard(): void {
    setUnsaved(name, undefined);
    if (!isStored) navigate('tables');
  }
  async function remove(): Promise<void> {
    const text = 'Its rows are erased. It cannot be deleted while anything names it in a lookup.';
    const dependants = await dependantsOf(`table:${name}`);
    if (!(await confirm({ title: `Delete ${name}?`, text, dependants, action: 'Delete' }))) return;
    const goOn = navigateLater();
    await change('tables.delete', { name, ifRevision: stored?.revision ?? listed });
    setUnsaved(name, undefined);
    goOn('tables');
  }
  const take = (file: File): void => void importTable(name, opened, file);
  const readAgain = (choices: FileChoices): void => void importTable(name, opened, imported!.file, choices);
  const pick = (): void => pickFiles(([file]) => take(file));
  const exportIt = (): void => table && void exportTable(name, table).catch(showFailure(`Cannot export ${name}`));
  useCommands([
    { id: 'tables.save', title: `Save ${name}`, shortcut: 'Ctrl+S', run: save },
    { id: 'tables.import', title: `Import a file into ${name}…`, run: pick },
    { id: 'tables.export', title: `Export ${name} as CSV`, run: exportIt },
  ]);
  const usage =
    table &&
    `lookup('${name}', ${printName(table.columns[0]!)}, ${printLiteral(table.columns[1] ?? table.columns[0]!)})`;
  return (
    <section
      className="pane grow table-editor"
      aria-label="Table"
      data-drop-hint={`Drop a file to replace the rows of ${name}`}
      {...useFileDrop(take)}
      onKeyDown={(event) =>
        (event.ctrlKey || event.metaKey) && event.key.toLowerCase() === 's' && (event.preventDefault(), save())
      }
    >
      <div className="bar">
        <h1 className="clip">{name}</h1>
        {unsaved && <Badge tone="wait">not saved</Badge>}
        <span className="grow" />
        {imported && (
          <IconButton icon={SlidersHorizontal} label="How the file is read" onClick={() => setChoosing(true)} />
        )}
        <Button icon={Upload} onClick={pick}>
          Import…
        </Button>
        <Button icon={Download} disabled={!table} onClick={exportIt}>
          Export CSV
        </Button>
        <IconButton
          icon={Trash2}
          label={`Delete ${name}`}
          disabled={!isStored}
          onClick={() => void remove().catch(showFailure(`Cannot delete ${name}`))}
        />
        <Button disabled={!unsaved} onClick={discard}>
          Discard changes
        </Button>
        <Button look="primary" disabled={!unsaved?.table || !!fault} onClick={save}>
          Save
        </Button>
      </div>
      {refusal && refusal.of === unsaved && !fault && (
        <Callout>
          <strong>Not saved:</strong> {refusal.text}
        </Callout>
      )}
      {table && !!imported?.remarks?.length && (
        <Callout tone="wait">
          {imported.remarks[0]}{' '}
          {imported.remarks.length > 1 && `And ${plural(imported.remarks.length - 1, 'more remark')}.`}
        </Callout>
      )}
      {imported?.question ? (
        <Question question={imported.question} choices={imported.choices} onChoose={readAgain} />
      ) : table ? (
        <Grid
          table={table}
          faulty={fault?.row}
          onChange={(next) => setUnsaved(name, { ...(unsaved ?? { base: stored, opened }), table: next })}
        />
      ) : (
        <Pending what={imported?.file.name ?? name} error={imported ? imported.error : error} />
      )}
      {fault && <Callout>{fault.text}</Callout>}
      {usage && (
        <div className="bar usage small">
          <span className="muted number">In a condition</span>
          <code className="clip">{usage}</code>
          <CopyButton label="Copy the lookup" text={usage} />
          <span className="grow" />
          <span className="muted number">{readers.length ? 'Read by' : map && 'No subscription reads it yet'}</span>
          {readers.slice(0, MAX_READERS).map((id) => (
            <a key={id} className="clip" href={hrefOf('detection', id)}>
              {id}
            </a>
          ))}
        </div>
      )}
      {choosing && imported && (
        <ChoicesDialog
          name={imported.file.name}
          remarks={imported.remarks ?? []}
          offered={CHOICES}
          choices={imported.choices}
          onChoose={readAgain}
          onClose={() => setChoosing(false)}
        />
      )}
    </section>
  );
}
