import { useState, type ReactNode } from 'react';
import type { ServiceInfo, SettingsInfo } from '../../sdk/api/index.ts';
import { change, usePoll } from '../connection/calls.ts';
import { saveOrAsk } from '../ui/conflict.ts';
import { Dialog } from '../ui/Dialog.tsx';
import { SchemaForm } from '../ui/SchemaForm.tsx';
import { Pending } from '../ui/states.tsx';
import { toast } from '../ui/toast.ts';
import { mayInterrupt } from './life-cycle.ts';

/** The settings of `id` as a form. `save` is there once something was edited, and says whether it saved. */
export function useSettingsForm(id: string): { form: ReactNode; save?: () => Promise<boolean> } {
  const { data, error } = usePoll('settings.get', { id }, Infinity);
  const [edited, setEdited] = useState<Pick<SettingsInfo, 'values' | 'revision'>>();
  const [reloads, setReloads] = useState(0);
  if (!data) return { form: <Pending what="the settings" error={error} /> };
  const locked = Object.fromEntries(data.pinned.map((name) => [name, 'Set by the command that started the broker.']));
  const notes = Object.fromEntries(
    data.inFile.map((name) => [name, data.changed.includes(name) ? 'overrides the file' : 'from the file']),
  );
  const { values, revision } = edited ?? data;
  async function save(): Promise<boolean> {
    const saved = await saveOrAsk({
      what: id === 'limits' ? 'the limits' : `the settings of ${id}`,
      opened: revision,
      send: (ifRevision) => change('settings.put', { id, values, ifRevision }),
      reload: () => (setEdited(undefined), setReloads(reloads + 1)),
    });
    if (saved) setEdited((now) => now && { ...now, revision: saved.revision });
    return saved !== undefined;
  }
  const edit = (next: SettingsInfo['values']): void => setEdited({ values: next, revision });
  return {
    form: (
      <SchemaForm key={reloads} schema={data.schema} values={values} locked={locked} notes={notes} onChange={edit} />
    ),
    save: edited && save,
  };
}

export function SettingsDialog({ service, onClose }: { service: ServiceInfo; onClose: () => void }): ReactNode {
  const { id, state } = service;
  const { form, save } = useSettingsForm(id);
  const running = state === 'running';
  async function submit(): Promise<void> {
    if (save && running && !(await mayInterrupt(service, 'Restart'))) return;
    if (save && !(await save())) return;
    if (!running) await change('services.start', { id });
    if (save || !running) toast({ kind: 'done', title: `${id} runs with these settings` });
    onClose();
  }
  return (
    <Dialog
      wide
      title={`Settings of ${id}`}
      action={running ? 'Save and restart' : 'Save and start'}
      onSubmit={submit}
      onCancel={onClose}
    >
      <div className="settings-form">{form}</div>
    </Dialog>
  );
}
