import { ChartLine } from 'lucide-react';
import { useState, type ReactNode } from 'react';
import { FIELD_TYPES, type DeclaredField, type FieldInfo, type TopicSummary } from '../../sdk/api/index.ts';
import { describeValue, filterCovers } from '../../engine/language/index.ts';
import { change, usePoll } from '../connection/calls.ts';
import { useRole } from '../connection/connection.ts';
import { OwnerBadge } from '../ownership/OwnerBadge.tsx';
import { hrefOf } from '../navigation/route.ts';
import { confirm } from '../ui/confirm.ts';
import { saveOrAsk } from '../ui/conflict.ts';
import { Button, IconButton } from '../ui/controls.tsx';
import { Dialog } from '../ui/Dialog.tsx';
import { showFailure, toast } from '../ui/toast.ts';

interface Props {
  topic: string;
  summary: TopicSummary;
  onChart: (field: string) => void;
  onClose: () => void;
}

/** The observed and the declared fields side by side. An analyst declares them here. */
export function FieldsDialog({ topic, summary, onChart, onClose }: Props): ReactNode {
  const [isAnalyst, isAdmin] = [useRole('analyst'), useRole('admin')];
  const { data: types } = usePoll('types.list', {}, Infinity);
  const own = types?.find((type) => type.topic === topic);
  // These bind the topic whatever it declares itself, and are changed where they are declared.
  const inherited = (types ?? [])
    .filter((type) => type !== own && filterCovers(type.topic, topic))
    .flatMap((type) => type.fields.map((field) => ({ ...field, from: type.topic })));
  const [edited, setEdited] = useState<{ fields: DeclaredField[]; opened: string | null }>();
  const opened = edited ? edited.opened : (own?.revision ?? null);
  const declared = edited?.fields ?? own?.fields ?? [];
  const observed = new Map<string, FieldInfo>(summary.fields.map((field) => [field.name, field]));
  const names = [...new Set([...observed.keys(), ...[...declared, ...inherited].map(({ name }) => name)])];
  const declare = (name: string, field: DeclaredField | undefined): void =>
    setEdited({ fields: [...declared.filter((each) => each.name !== name), ...(field ? [field] : [])], opened });

  async function save(): Promise<void> {
    const saved = await saveOrAsk({
      what: `the type of ${topic}`,
      opened,
      async send(ifRevision) {
        if (declared.length) await change('types.put', { topic, fields: declared, ifRevision });
        else if (ifRevision !== null) await change('types.delete', { topic, ifRevision });
        return true;
      },
      reload: () => setEdited(undefined),
    });
    if (!saved) return;
    toast({ kind: 'done', title: `Saved the type of ${topic}` });
    onClose();
  }

  async function forget(): Promise<void> {
    const text =
      'It leaves the tree until its next event, and its events are deleted from history. This cannot be undone.';
    if (await confirm({ title: `Forget ${topic}?`, text, action: 'Forget' })) await change('topics.forget', { topic });
  }

  const extra = isAdmin && (
    <Button onClick={() => void forget().catch(showFailure(`Cannot forget ${topic}`))}>Forget…</Button>
  );
  return (
    <Dialog
      wide
      title={`Fields of ${topic}`}
      action={edited && 'Save'}
      extra={extra}
      onSubmit={save}
      onCancel={onClose}
    >
      <p className="muted">
        Once a field is declared, an event that does not fit it is rejected. <OwnerBadge kind="type" id={topic} />
      </p>
      <div className="card scroll fields" tabIndex={0}>
        <table className="table">
          <thead>
            <tr>
              <th>Field</th>
              <th style={{ width: 110 }}>Observed</th>
              <th>Sample</th>
              <th style={{ width: 200 }}>Declared</th>
              <th style={{ width: 84 }}>Required</th>
            </tr>
          </thead>
          <tbody>
            {names.map((name) => {
              const [seen, field] = [observed.get(name), declared.find((each) => each.name === name)];
              const above = inherited.filter((each) => each.name === name);
              const isOwn = field !== undefined || !above.length;
              return (
                <tr key={name}>
                  <td className="mono" title={name}>
                    {name}
                  </td>
                  <td className="muted">
                    {seen?.type ?? 'never'}{' '}
                    {seen?.type === 'number' && (
                      <IconButton icon={ChartLine} label={`Chart ${name}`} onClick={() => (onChart(name), onClose())} />
                    )}
                  </td>
                  <td className="mono">{seen && seen.type !== 'list' && describeValue(seen.sample)}</td>
                  <td>
                    {above.map(({ type, from }) => (
                      <div key={from} className="clip" title={`Declared for ${from}`}>
                        {type}, from{' '}
                        <a href={hrefOf('sources', { topic: from })} onClick={onClose}>
                          {from}
                        </a>
                      </div>
                    ))}
                    {isOwn && (
                      <select
                        aria-label={`Declared type of ${name}`}
                        disabled={!isAnalyst || !types}
                        value={field?.type ?? ''}
                        onChange={({ target }) => {
                          const type = FIELD_TYPES.find((each) => each === target.value);
                          declare(name, type && { required: false, ...field, name, type });
                        }}
                      >
                        <option value="">not declared</option>
                        {FIELD_TYPES.map((type) => (
                          <option key={type}>{type}</option>
                        ))}
                      </select>
                    )}
                  </td>
                  <td>
                    <input
                      type="checkbox"
                      aria-label={`${name} is required`}
                      disabled={!isAnalyst || !field}
                      checked={field?.required ?? above.some(({ required }) => required)}
                      onChange={({ target }) => declare(name, { ...field!, required: target.checked })}
                    />
                  </td>
                </tr>
              );
            })}
          </tbody>
        </table>
        {!names.length && <p className="padded muted">No field has been seen or declared.</p>}
      </div>
    </Dialog>
  );
}
