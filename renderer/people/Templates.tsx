import { Plus, Save } from 'lucide-react';
import { useState, type ReactNode } from 'react';
import { create } from 'zustand';
import type { Template, TemplateInfo, Wording, Wordings } from '../../broker/features/alerting/api/index.ts';
import { hrefOf, navigate, navigateLater, useRoute } from '../navigation/route.ts';
import { change, usePoll } from '../connection/calls.ts';
import { dependantsOf } from '../dependants/dependants.ts';
import { OwnerBadge } from '../ownership/OwnerBadge.tsx';
import { saveOrAsk } from '../ui/conflict.ts';
import { DeleteButton } from '../ui/DeleteButton.tsx';
import { Tabs } from '../ui/Tabs.tsx';
import { Badge, Button, IconButton, TextField } from '../ui/controls.tsx';
import { Pending } from '../ui/states.tsx';
import { showFailure, toast } from '../ui/toast.ts';
import { TemplatePreview } from './TemplatePreview.tsx';
import { inBusiness, useBusiness } from '../business/business.tsx';

const DEFAULT = 'default';
const NONE: Wording = { title: '', text: '', html: '', digest: '' };
const FIRST: Template = {
  name: '',
  wordings: {
    [DEFAULT]: {
      ...NONE,
      title: '{{ subscription }}: {{ key }}',
      text: "At {{ time | date: '%H:%M', zone }}:\n{% for field in fields %}{{ field[0] }} is {{ field[1] }}\n{% endfor %}",
    },
  },
};

/** With the revision that the edits began from, unless it is new. */
type Edited = Template & { revision?: string };

/** Edits that are not saved, by business and template, so that a look at another page loses none. */
const useEdits = create<Record<string, Edited | undefined>>(() => ({}));

const isBlank = (wording: Wording | undefined): boolean => !Object.values(wording ?? {}).some((part) => part.trim());
const withoutBlanks = (wordings: Wordings): Wordings =>
  Object.fromEntries(Object.entries(wordings).filter(([, each]) => !isBlank(each)));

/** `chosen` outlasts `stored` if someone else deletes the template, and so do the edits. */
function Editor({ chosen, stored }: { chosen: string | undefined; stored: TemplateInfo | undefined }): ReactNode {
  const key = JSON.stringify([useBusiness().business, chosen]);
  const edited = useEdits((edits) => edits[key]);
  const { name, wordings, revision }: Edited = edited ?? stored ?? FIRST;
  const channels = usePoll('channels.list', useBusiness(), Infinity).data ?? [];
  const [channel, setChannel] = useState(DEFAULT);
  const edit = (template: Edited | undefined): void => useEdits.setState({ [key]: template });
  const bind = (
    part: keyof Wording,
  ): { value: string; placeholder?: string; className: string; onText: (text: string) => void } => ({
    value: wordings[channel]?.[part] ?? '',
    placeholder: (channel !== DEFAULT && wordings[DEFAULT]?.[part]) || 'Plain words',
    className: 'mono',
    onText: (text) =>
      edit({ name, revision, wordings: { ...wordings, [channel]: { ...NONE, ...wordings[channel], [part]: text } } }),
  });
  async function save(): Promise<void> {
    const which = { ...inBusiness(), name: name.trim() };
    const goOn = navigateLater();
    function showStored(): void {
      edit(undefined);
      goOn('people', 'templates', which.name);
    }
    const saved = await saveOrAsk({
      what: `the template ${which.name}`,
      opened: revision ?? null,
      send: (ifRevision) => change('templates.put', { ...which, wordings: withoutBlanks(wordings), ifRevision }),
      reload: showStored,
    });
    if (!saved) return;
    showStored();
    toast({ kind: 'done', title: `Saved ${which.name}` });
  }
  const tabs = Object.fromEntries(
    [DEFAULT, ...channels.map((each) => each.name)].map((each) => [
      each,
      each !== DEFAULT && !isBlank(wordings[each]) ? `${each} •` : each,
    ]),
  );
  return (
    <>
      <form
        className="pane template-editor"
        aria-label="Template"
        onSubmit={(event) => (event.preventDefault(), void save().catch(showFailure('It was not saved')))}
      >
        <div className="bar">
          {stored ? (
            <>
              <h2 className="clip">{name}</h2>
              <OwnerBadge kind="template" id={name} />
            </>
          ) : (
            <input
              aria-label="Name of the template"
              placeholder="Name of the new template"
              required
              value={name}
              onChange={({ target }) => edit({ name: target.value, wordings })}
            />
          )}
          {edited && stored && <Badge tone="wait">not saved</Badge>}
          <span className="grow" />
          {edited && stored && <Button onClick={() => edit(undefined)}>Revert</Button>}
          {stored && (
            <DeleteButton
              name={name}
              loses="Whatever names it is then sent in plain words."
              dependants={() => dependantsOf(`template:${name}`)}
              remove={() =>
                change('templates.delete', { ...inBusiness(), name, ifRevision: stored.revision }).then(() =>
                  edit(undefined),
                )
              }
            />
          )}
          <Button type="submit" look="primary" icon={Save}>
            Save
          </Button>
        </div>
        <Tabs label="Wording" tabs={tabs} chosen={channel} onChoose={setChannel} />
        <div className="scroll padded stack">
          <TextField label="Title" {...bind('title')} />
          <TextField label="Text" hint="Liquid. Each value is escaped for the channel." rows={6} {...bind('text')} />
          {(channel === DEFAULT || channels.find((each) => each.name === channel)?.html) && (
            <TextField label="HTML" hint="For e-mail." rows={7} {...bind('html')} />
          )}
          <TextField
            label="Digest"
            hint="For several matches at once: count, and matches."
            rows={4}
            {...bind('digest')}
          />
        </div>
      </form>
      <TemplatePreview
        wordings={withoutBlanks(wordings)}
        channels={channels}
        edited={channel === DEFAULT ? undefined : channel}
      />
    </>
  );
}

export function Templates(): ReactNode {
  const [, , routed] = useRoute();
  const { data, error } = usePoll('templates.list', { ...useBusiness(), limit: 1000 }, 10_000);
  if (!data) return <Pending what="the templates" error={error} />;
  const chosen = routed === undefined ? data.items[0]?.name : routed || undefined;
  const stored = data.items.find(({ name }) => name === chosen);
  return (
    <>
      <section className="pane side template-list" aria-label="Template list">
        <div className="bar">
          <h2 className="grow">Templates</h2>
          <IconButton icon={Plus} label="New template" onClick={() => navigate('people', 'templates', '')} />
        </div>
        <ul className="scroll">
          {data.items.map(({ name }) => (
            <li key={name}>
              <a className="clip" href={hrefOf('people', 'templates', name)} aria-current={name === stored?.name}>
                {name}
              </a>
            </li>
          ))}
          {!data.items.length && <li className="padded muted small">None yet, so messages go out in plain words.</li>}
        </ul>
      </section>
      <Editor key={chosen} chosen={chosen} stored={stored} />
    </>
  );
}
