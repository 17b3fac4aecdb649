import { Pencil, Plus, RefreshCw } from 'lucide-react';
import { useState, type ReactNode } from 'react';
import type { GroupInfo } from '../../broker/features/alerting/api/index.ts';
import { plural } from '../../engine/language/index.ts';
import type { Precondition } from '../../sdk/api/index.ts';
import { hrefOf } from '../navigation/route.ts';
import { call, change } from '../connection/calls.ts';
import { useRole } from '../connection/connection.ts';
import { dependantsOf } from '../dependants/dependants.ts';
import { OwnerBadge } from '../ownership/OwnerBadge.tsx';
import { saveOrAsk, stillThere } from '../ui/conflict.ts';
import { DeleteButton } from '../ui/DeleteButton.tsx';
import { Dialog } from '../ui/Dialog.tsx';
import { Listing } from '../ui/Listing.tsx';
import { Button, IconButton, Section, TextField } from '../ui/controls.tsx';
import { showFailure, toast } from '../ui/toast.ts';
import { partsOf, useForm } from '../ui/use-form.ts';
import { inBusiness, usePaged } from '../business/business.tsx';

const MOST_NAMED = 5;

/** A search finds every group that has the name in it, which may be more than a page. */
async function readGroup(name: string, after?: string): Promise<GroupInfo> {
  const { items, next } = await call('groups.list', { ...inBusiness(), search: name, after });
  const found = items.find((each) => each.name === name);
  return found || next === undefined ? stillThere(found) : readGroup(name, next);
}

interface Props {
  group?: GroupInfo;
  onReload: (theirs: GroupInfo) => void;
  onClose: () => void;
}

function GroupDialog({ group, onReload, onClose }: Props): ReactNode {
  const initial = {
    name: group?.name ?? '',
    title: group?.title ?? '',
    url: group?.url ?? '',
    keepFor: group?.keepFor ?? '',
    token: '',
    add: '',
    remove: '',
  };
  const { form, bind } = useForm(initial);
  const name = form.name.trim();
  const opened = group?.revision ?? null;
  function send(ifRevision: Precondition): Promise<unknown> {
    // Only what was touched is sent: a URL that an admin set must not be set anew by whoever renames the group.
    // To overwrite another's change takes all that the form shows.
    const touched = (field: 'title' | 'url' | 'keepFor'): string | undefined =>
      form[field] === initial[field] && ifRevision === opened ? undefined : form[field].trim();
    const url = touched('url') === '' ? null : touched('url');
    const members = { add: partsOf(form.add, /[\s,;]+/), remove: partsOf(form.remove, /[\s,;]+/) };
    return change('groups.put', {
      ...inBusiness(),
      name,
      title: touched('title'),
      url,
      keepFor: touched('keepFor') || undefined,
      token: url === null ? null : form.token ? form.token.trim() : undefined,
      ...members,
      ifRevision,
    });
  }
  async function save(): Promise<void> {
    const reload = async (): Promise<void> => onReload(await readGroup(name));
    if (await saveOrAsk({ what: `the group ${name}`, opened, send, reload })) onClose();
  }
  return (
    <Dialog title={group ? `Edit ${group.name}` : 'New group'} action="Save" onSubmit={save} onCancel={onClose}>
      <div className="form-grid">
        <TextField
          label="Name"
          hint="What a subscription sends to."
          required
          disabled={group !== undefined}
          {...bind('name')}
        />
        <TextField label="Title" {...bind('title')} />
        <TextField label="Recipients who join" hint="Their ids." rows={2} wide={!group} {...bind('add')} />
        {group && <TextField label="Recipients who leave" rows={2} {...bind('remove')} />}
      </div>
      <Section title="Members in your own system">
        <div className="form-grid">
          <TextField wide label="URL" hint="It is asked who else is in the group." type="url" {...bind('url')} />
          <TextField
            label="Bearer token"
            type="password"
            autoComplete="new-password"
            placeholder={group?.hasToken ? 'Set, and not shown' : undefined}
            {...bind('token')}
          />
          <TextField label="Use an answer for" placeholder="1m" {...bind('keepFor')} />
        </div>
      </Section>
    </Dialog>
  );
}

function lookUp(name: string): void {
  call('groups.lookUp', { ...inBusiness(), name }).then(
    ({ count, members, remarks }) => {
      const some = members.slice(0, MOST_NAMED).map(({ id }) => id);
      const text = [some.join(', ') + (count > some.length ? ', …' : ''), ...remarks].join('\n');
      toast({ kind: 'notice', title: `${name} has ${plural(count, 'member')} there`, text });
    },
    showFailure(`Cannot look ${name} up`),
  );
}

export function Groups(): ReactNode {
  const isAnalyst = useRole('analyst');
  const { items, error, search, note, controls } = usePaged('groups.list');
  const [editing, setEditing] = useState<{ group?: GroupInfo }>();
  const actions = (
    <>
      {controls}
      {isAnalyst && (
        <Button look="primary" icon={Plus} onClick={() => setEditing({})}>
          New group…
        </Button>
      )}
    </>
  );
  return (
    <div className="cards">
      <Listing
        title="Groups"
        className="tall"
        {...{ items, error, note, actions }}
        none={
          search
            ? 'No group has that in it.'
            : 'There are none. A subscription that sends to a group reaches all who are in it.'
        }
        columns={[['Group', 200], ['Title'], ['Members here', 150], ['Others are asked of'], ['', 110]]}
        row={(group) => (
          <tr key={group.name}>
            <td>
              <OwnerBadge kind="group" id={group.name} />

              <strong>{group.name}</strong>
            </td>
            <td>{group.title}</td>
            <td>
              <a className="link" href={hrefOf('people', 'recipients', 'group', group.name)}>
                {plural(group.memberCount, 'recipient')}
              </a>
            </td>
            <td className="mono">{group.url}</td>
            <td className="actions">
              {isAnalyst && (
                <>
                  {group.url && (
                    <IconButton
                      icon={RefreshCw}
                      label={`Ask now who is in ${group.name}`}
                      onClick={() => lookUp(group.name)}
                    />
                  )}
                  <IconButton icon={Pencil} label={`Edit ${group.name}`} onClick={() => setEditing({ group })} />
                  <DeleteButton
                    name={group.name}
                    loses="Its members stay recipients. What is sent to it becomes a dead letter."
                    dependants={() => dependantsOf(`group:${group.name}`)}
                    remove={() =>
                      change('groups.delete', { ...inBusiness(), name: group.name, ifRevision: group.revision })
                    }
                  />
                </>
              )}
            </td>
          </tr>
        )}
      />
      {editing && (
        <GroupDialog
          key={editing.group?.revision}
          group={editing.group}
          onReload={(group) => setEditing({ group })}
          onClose={() => setEditing(undefined)}
        />
      )}
    </div>
  );
}
