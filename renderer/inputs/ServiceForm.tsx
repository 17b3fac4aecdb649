import { useState, type ReactNode } from 'react';
import type { ServiceInfo, SettingsInfo } from '../../sdk/api/index.ts';
import { call, change, usePoll } from '../connection/calls.ts';
import { hrefOf } from '../navigation/route.ts';
import { Badge } from '../ui/controls.tsx';
import { SchemaForm, type Schema } from '../ui/SchemaForm.tsx';
import { Pending } from '../ui/states.tsx';
import { SetUp } from './parts.tsx';

type Values = SettingsInfo['values'];

export const useService = (id: string): ServiceInfo | undefined =>
  usePoll('services.list', {}, 2000).data?.find((service) => service.id === id);

/** The entries of one of a service's lists, and what removes one. */
export function useEntries<Entry>(
  id: string,
  list: string,
): { entries: Entry[] | undefined; remove: (index: number) => Promise<unknown> } {
  const { data } = usePoll('settings.get', { id }, 5000);
  const entries = data && ((data.values[list] ?? []) as Entry[]);
  const remove = (index: number): Promise<unknown> =>
    change('settings.put', {
      id,
      values: { ...data!.values, [list]: entries!.toSpliced(index, 1) },
      ifRevision: data!.revision,
    });
  return { entries, remove };
}

/** Saves what `edit` makes of the settings, and starts the service. If it cannot start, they are put back. */
async function run(id: string, edit: (values: Values) => Values): Promise<void> {
  const { values, revision } = await call('settings.get', { id });
  const saved = await change('settings.put', { id, values: edit(values), ifRevision: revision });
  try {
    await change('services.start', { id });
  } catch (error) {
    await change('services.stop', { id });
    await change('settings.put', { id, values, ifRevision: saved.revision });
    throw error;
  }
}

interface Props {
  id: string;
  service: ServiceInfo | undefined;
  title: string;
  text: string;
  action: string;
  /** The settings that a newcomer needs, each with its label. The rest are in Services. */
  labels: Record<string, string>;
  /** The form adds an entry to the setting of this name. */
  list?: string;
}

/** A form for some of a service's settings, made from their schema. */
export function ServiceForm({ id, service, labels, list, action, ...words }: Props): ReactNode {
  const { data, error } = usePoll('settings.get', { id }, Infinity);
  const [edited, setEdited] = useState<Values>();
  const [added, setAdded] = useState(0);
  if (!data || !service) return <Pending what="the settings" error={error} />;
  const own = (list ? ((data.schema as Schema).properties![list] as Schema).items : data.schema) as Schema;
  const fields = Object.entries(labels).map(([name, title]) => [name, { ...(own.properties![name] as Schema), title }]);
  const values = edited ?? (list ? {} : data.values);
  const locked = Object.fromEntries(data.pinned.map((name) => [name, 'Set by the command that started the broker.']));
  const isRunning = service.state === 'running';
  async function submit(): Promise<void> {
    await run(id, (old) =>
      list
        ? { ...old, [list]: [...((old[list] ?? []) as unknown[]), values] }
        : { ...old, ...Object.fromEntries(Object.keys(labels).map((name) => [name, values[name]])) },
    );
    setEdited(undefined);
    setAdded(added + 1);
  }
  return (
    <SetUp
      {...words}
      action={isRunning && !list ? 'Save' : action}
      onSubmit={submit}
      fault={service.error}
      labelOf={(path) => labels[path.split('.')[list ? 2 : 0]!]}
      state={<Badge tone={isRunning ? 'good' : service.error ? 'bad' : 'plain'}>{service.state}</Badge>}
      extra={
        <a className="link" href={hrefOf('services', id)}>
          Its other settings, counters and log
        </a>
      }
    >
      <SchemaForm
        key={added}
        schema={{ ...own, properties: Object.fromEntries(fields) as Schema['properties'] }}
        {...{ values, locked, onChange: setEdited }}
      />
    </SetUp>
  );
}
