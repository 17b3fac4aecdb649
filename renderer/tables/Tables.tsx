import '../detection/detection.css';
import './tables.css';
import { Plus, Table2, Upload } from 'lucide-react';
import { Suspense, lazy, useState, type ReactNode } from 'react';
import { NAME_RULE, isName, plural } from '../../engine/language/index.ts';
import { useCommands } from '../navigation/commands.ts';
import { hrefOf, navigate, useRoute } from '../navigation/route.ts';
import { nameOfFile } from '../draft/actions.ts';
import { pickFiles, useFileDrop } from '../files/upload.ts';
import { usePoll } from '../connection/calls.ts';
import { OwnerBadge } from '../ownership/OwnerBadge.tsx';
import { chooseWithArrows } from '../ui/arrow-keys.ts';
import { Badge, Button, Field, IconButton } from '../ui/controls.tsx';
import { Dialog } from '../ui/Dialog.tsx';
import { Empty, Loading, Pending } from '../ui/states.tsx';
import { importTable, setUnsaved, useUnsaved } from './store.ts';

const TableEditor = lazy(() => import('./TableEditor.tsx'));

function NewTable({ taken, onClose }: { taken: string[]; onClose: () => void }): ReactNode {
  const [name, setName] = useState('');
  function create(): void {
    if (!isName(name)) throw new Error(NAME_RULE);
    if (taken.includes(name)) throw new Error(`There is a table ${name} already. Give another name.`);
    setUnsaved(name, { opened: null, table: { columns: ['key', 'value'], rows: [['', '']] } });
    navigate('tables', name);
    onClose();
  }
  return (
    <Dialog title="New lookup table" action="Create" onSubmit={create} onCancel={onClose}>
      <Field label="Name" hint="Conditions read the table by this name">
        {(control) => (
          <input
            {...control}
            placeholder="e.g. limits"
            value={name}
            onChange={({ target }) => setName(target.value.trim())}
          />
        )}
      </Field>
    </Dialog>
  );
}

function importAsTable(file: File): void {
  void importTable(nameOfFile(file), null, file);
  navigate('tables', nameOfFile(file));
}

const pickTable = (): void => pickFiles(([file]) => importAsTable(file));

export function Tables(): ReactNode {
  const [, routed] = useRoute();
  const { data: stored, error } = usePoll('tables.list', {}, 3000);
  const unsaved = useUnsaved();
  const [creating, setCreating] = useState(false);
  const drop = useFileDrop(importAsTable);
  useCommands([
    { id: 'tables.new', title: 'New lookup table…', run: () => setCreating(true) },
    { id: 'tables.file', title: 'Import a file as a lookup table…', run: pickTable },
  ]);
  if (!stored) return <Pending what="the lookup tables" error={error} />;
  const names = [...new Set([...stored.map(({ name }) => name), ...unsaved.keys()])].sort();
  const infoOf = (name: string): (typeof stored)[number] | undefined => stored.find((each) => each.name === name);
  const chosen = routed || names[0];
  const dialog = creating && <NewTable taken={names} onClose={() => setCreating(false)} />;
  if (chosen === undefined) {
    return (
      <div className="pane grow" data-drop-hint="Drop a file to make a table of it" {...drop}>
        <Empty icon={Table2} title="No lookup tables yet">
          <p>
            A table holds what conditions need to know, such as a limit for each device. They read it with{' '}
            <code>lookup('limits', device, 'max')</code>.
          </p>
          <div className="row">
            <Button icon={Plus} look="primary" onClick={() => setCreating(true)}>
              New table
            </Button>
            <Button icon={Upload} onClick={pickTable}>
              Import a file…
            </Button>
          </div>
        </Empty>
        {dialog}
      </div>
    );
  }
  return (
    <>
      <section className="pane side table-names" aria-label="Lookup tables">
        <div className="bar">
          <h2 className="grow">Lookup tables</h2>
          <IconButton icon={Upload} label="Import a file as a table" onClick={pickTable} />
          <IconButton icon={Plus} label="New table" onClick={() => setCreating(true)} />
        </div>
        <ul className="scroll" onKeyDown={chooseWithArrows}>
          {names.map((name) => {
            const info = infoOf(name);
            return (
              <li key={name}>
                <a href={hrefOf('tables', name)} data-item aria-current={name === chosen}>
                  <strong className="clip">{name}</strong>
                  <span className="row muted small number">
                    {unsaved.has(name) && <Badge tone="wait">not saved</Badge>}
                    <OwnerBadge kind="table" id={name} />
                    <span className="clip">
                      {info && `${plural(info.rowCount, 'row')} · ${plural(info.columns.length, 'column')}`}
                    </span>
                  </span>
                </a>
              </li>
            );
          })}
        </ul>
      </section>
      <Suspense fallback={<Loading what="Loading the editor" />}>
        <TableEditor key={chosen} name={chosen} listed={infoOf(chosen)?.revision} />
      </Suspense>
      {dialog}
    </>
  );
}
