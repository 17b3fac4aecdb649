import { Pencil, Plus } from 'lucide-react';
import { Suspense, lazy, useState, type ReactNode } from 'react';
import type { BusinessInfo } from '../../broker/features/alerting/api/index.ts';
import { MAIN_BUSINESS } from '../../sdk/api/index.ts';
import { call, change, usePoll } from '../connection/calls.ts';
import { OwnerBadge } from '../ownership/OwnerBadge.tsx';
import { changeQuery } from '../navigation/route.ts';
import { saveOrAsk, stillThere } from '../ui/conflict.ts';
import { DeleteButton } from '../ui/DeleteButton.tsx';
import { Dialog } from '../ui/Dialog.tsx';
import { Count, Listing } from '../ui/Listing.tsx';
import { Button, IconButton, TextField } from '../ui/controls.tsx';
import { Loading } from '../ui/states.tsx';
import { inBusiness } from '../business/business.tsx';

const BusinessForm = lazy(() => import('../ui/no-eval.ts').then(() => import('./BusinessForm.tsx')));

function BusinessDialog({
  business,
  onReload,
  onClose,
}: {
  business?: BusinessInfo;
  onReload: (theirs: BusinessInfo) => void;
  onClose: () => void;
}): ReactNode {
  const { name: own = '', recipientCount: _count, revision = null, ...settings } = business ?? {};
  const [name, setName] = useState(own);
  const [values, setValues] = useState<Record<string, unknown>>(settings);
  async function save(): Promise<void> {
    const wanted = name.trim();
    const saved = await saveOrAsk({
      what: `the business ${wanted}`,
      opened: revision,
      send: (ifRevision) => change('businesses.put', { ...values, name: wanted, ifRevision }),
      reload: async () =>
        onReload(stillThere((await call('businesses.list', {})).find((each) => each.name === wanted))),
    });
    if (saved) onClose();
  }
  return (
    <Dialog wide title={business ? `Edit ${own}` : 'New business'} action="Save" onSubmit={save} onCancel={onClose}>
      {!business && <TextField label="Name" required value={name} onText={setName} />}
      <Suspense fallback={<Loading what="Loading the form" />}>
        <BusinessForm values={values} onChange={setValues} />
      </Suspense>
    </Dialog>
  );
}

async function remove({ name, revision }: BusinessInfo): Promise<void> {
  await change('businesses.delete', { name, ifRevision: revision });
  if (inBusiness().business === name) changeQuery({ business: undefined }, 'replace');
}

export function Businesses(): ReactNode {
  const { data: businesses, error } = usePoll('businesses.list', {}, 5000);
  const [editing, setEditing] = useState<{ business?: BusinessInfo }>();
  return (
    <div className="cards">
      <Listing
        title="Businesses"
        note="Each has its own recipients, groups, offers, templates and inbox, and sees no other's."
        className="tall"
        actions={
          <Button look="primary" icon={Plus} onClick={() => setEditing({})}>
            New business…
          </Button>
        }
        items={businesses}
        error={error}
        none="There are none."
        columns={[
          ['Business', 160],
          ['Title'],
          ['Accounts'],
          ['Texted on', 150],
          ['Zone', 160],
          ['Recipients', 100],
          ['', 84],
        ]}
        row={(business) => (
          <tr key={business.name}>
            <td>
              <OwnerBadge kind="business" id={business.name} />

              <strong>{business.name}</strong>
            </td>
            <td>{business.title}</td>
            <td>
              {business.name === MAIN_BUSINESS ? (
                <span className="muted">all that no other has</span>
              ) : (
                business.accounts.join(', ')
              )}
            </td>
            <td>{business.numbers.join(', ')}</td>
            <td>{business.zone}</td>
            <Count value={business.recipientCount} />
            <td className="actions">
              <IconButton icon={Pencil} label={`Edit ${business.name}`} onClick={() => setEditing({ business })} />
              {business.name !== MAIN_BUSINESS && (
                <DeleteButton
                  name={business.name}
                  loses="All its recipients, groups, offers and templates go with it."
                  remove={() => remove(business)}
                />
              )}
            </td>
          </tr>
        )}
      />
      {editing && (
        <BusinessDialog
          key={editing.business?.revision}
          business={editing.business}
          onReload={(business) => setEditing({ business })}
          onClose={() => setEditing(undefined)}
        />
      )}
    </div>
  );
}
