import { Download, Upload, UserPlus } from 'lucide-react';
import { useState, type ReactNode } from 'react';
import type { RecipientInfo } from '../../broker/features/alerting/api/index.ts';
import { hrefOf, useParameter, useRoute } from '../navigation/route.ts';
import { call, change } from '../connection/calls.ts';
import { useRole } from '../connection/connection.ts';
import { dependantsOf } from '../dependants/dependants.ts';
import { OwnerBadge } from '../ownership/OwnerBadge.tsx';
import { Badge, Button } from '../ui/controls.tsx';
import { DeleteButton } from '../ui/DeleteButton.tsx';
import { DetailPane } from '../ui/DetailPane.tsx';
import { downloadText } from '../ui/download.ts';
import { Listing } from '../ui/Listing.tsx';
import { showFailure } from '../ui/toast.ts';
import { inBusiness, usePaged } from '../business/business.tsx';
import { ImportDialog } from './ImportDialog.tsx';
import { RecipientDetail, choiceText } from './RecipientDetail.tsx';
import { RecipientDialog } from './RecipientDialog.tsx';

/** The address may narrow the list, as in `#/people/recipients/group/plant`. */
function useNarrowing(): { group?: string; offer?: number } {
  const [, , kind, which] = useRoute();
  return kind === 'group' ? { group: which } : kind === 'offer' ? { offer: Number(which) } : {};
}

export function Recipients(): ReactNode {
  const isAnalyst = useRole('analyst');
  const narrowing = useNarrowing();
  const { items, error, search, note, controls } = usePaged('recipients.list', narrowing);
  const [openedId, setOpenedId] = useParameter('open');
  const [dialog, setDialog] = useState<'import' | { editing?: RecipientInfo }>();
  const opened = items?.find(({ id }) => id === openedId);
  const narrowed = narrowing.group ?? (narrowing.offer && `offer ${narrowing.offer}`);
  const exportAll = (): void =>
    void call('recipients.export', { ...inBusiness(), ...narrowing }).then(
      ({ csv }) => downloadText('recipients.csv', csv.startsWith('\uFEFF') ? csv : ['\uFEFF', csv], 'text/csv'),
      showFailure('Cannot export the recipients'),
    );
  const actions = (
    <>
      {narrowed && (
        <a className="link small" href={hrefOf('people', 'recipients')}>
          Show all
        </a>
      )}
      {controls}
      {isAnalyst && (
        <>
          <Button icon={Upload} onClick={() => setDialog('import')}>
            Import…
          </Button>
          <Button icon={Download} onClick={exportAll}>
            Export
          </Button>
          <Button look="primary" icon={UserPlus} onClick={() => setDialog({})}>
            New recipient…
          </Button>
        </>
      )}
    </>
  );
  return (
    <>
      <div className="cards">
        <Listing
          title={narrowed ? `Recipients of ${narrowed}` : 'Recipients'}
          className="tall"
          {...{ items, error, note, actions }}
          none={
            search || narrowed
              ? 'Nobody fits.'
              : 'There are none. Add one, or import a file, and a subscription can send to them.'
          }
          columns={[['Recipient', 210], ['Addresses'], ['Groups', 140], ['Choices', 170], ['', 48]]}
          row={({ id, name, addresses, groups, choices, revision }) => (
            <tr key={id} aria-current={id === openedId}>
              <td title={name}>
                <OwnerBadge kind="recipient" id={id} />

                <button type="button" className="link" onClick={() => setOpenedId(id)}>
                  {id}
                </button>
              </td>
              <td>
                {addresses.map(({ channel, to, stopped }, index) => (
                  <span key={index}>
                    <Badge tone={stopped ? 'bad' : 'plain'}>{stopped ? `${channel} stopped` : channel}</Badge> {to}
                    &emsp;
                  </span>
                ))}
              </td>
              <td title={groups.join(', ')}>{groups.join(', ')}</td>
              <td className="muted">{choices.map(choiceText).join('; ')}</td>
              <td className="actions">
                {isAnalyst && (
                  <DeleteButton
                    name={id}
                    loses="Their choices end, and nothing more is sent to them."
                    dependants={() => dependantsOf(`recipient:${id}`)}
                    remove={() => change('recipients.delete', { ...inBusiness(), id, ifRevision: revision })}
                  />
                )}
              </td>
            </tr>
          )}
        />
      </div>
      {opened && (
        <DetailPane title={opened.name || opened.id} onClose={() => setOpenedId(undefined)}>
          <RecipientDetail key={opened.id} recipient={opened} onEdit={() => setDialog({ editing: opened })} />
        </DetailPane>
      )}
      {dialog === 'import' ? (
        <ImportDialog onClose={() => setDialog(undefined)} />
      ) : (
        dialog && (
          <RecipientDialog
            key={dialog.editing?.revision}
            recipient={dialog.editing}
            onReload={(editing) => setDialog({ editing })}
            onSaved={setOpenedId}
            onClose={() => setDialog(undefined)}
          />
        )
      )}
    </>
  );
}
