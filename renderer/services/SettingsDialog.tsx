import { useState, type ReactNode } from 'react';
import type { ServiceInfo, SettingsInfo } from '../../sdk/api/index.ts';
import { change, usePoll } from '../connection/calls.ts';
import { Dialog } from '../ui/Dialog.tsx';
import { SchemaForm } from '../ui/SchemaForm.tsx';
import { Pending } from '../ui/states.tsx';
import { toast } from '../ui/toast.ts';
import { mayInterrupt } from './life-cycle.ts';

/** The settings of `id` as a form. `save` is there once something was edited. */
export function useSettingsForm(id: string): { form: ReactNode; save?: () => Promise<void> } {
  const { data, error } = usePoll('settings.get', { id }, Infinity);
  const [edited, setEdited] = useState<SettingsInfo['values']>();
  if (!data) return { form: <Pending what="the settings" error={error} /> };
  const locked = Object.fromEntries(data.pinned.map((name) => [name, 'Set by the command that started the broker.']));
  return {
    form: <SchemaForm schema={data.schema} values={edited ?? data.values} locked={locked} onChange={setEdited} />,
    save: edited && (async () => void (await change('settings.put', { id, values: edited }))),
  };
}

export function SettingsDialog({ service, onClose }: { service: ServiceInfo; onClose: () => void }): ReactNode {
  const { id, state } = service;
  const { form, save } = useSettingsForm(id);
  const running = state === 'running';
  async function submit(): Promise<void> {
    if (save && running && !(await mayInterrupt(service, 'Restart'))) return;
    await save?.();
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
