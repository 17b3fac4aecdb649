import { Plus } from 'lucide-react';
import { useState, type ReactNode } from 'react';
import type { RotaInfo } from '../../broker/features/alerting/api/index.ts';
import { inBusiness, usePaged } from '../business/business.tsx';
import { change } from '../connection/calls.ts';
import { useRole } from '../connection/connection.ts';
import { dependantsOf } from '../dependants/dependants.ts';
import { OwnerBadge } from '../ownership/OwnerBadge.tsx';
import { useParameter } from '../navigation/route.ts';
import { DeleteButton } from '../ui/DeleteButton.tsx';
import { DetailPane } from '../ui/DetailPane.tsx';
import { Listing } from '../ui/Listing.tsx';
import { Badge, Button } from '../ui/controls.tsx';
import { RotaDetail } from './RotaDetail.tsx';
import { RotaDialog } from './RotaDialog.tsx';
import { formatIn } from './zone-times.ts';

function nextOf({ shifts, onCall, zone }: RotaInfo): string {
  const next = shifts.find(({ recipient }) => recipient !== onCall);
  return next ? `${next.recipient}, from ${formatIn(zone, next.from)}` : '';
}

export function Rotas(): ReactNode {
  const isAnalyst = useRole('analyst');
  const { items, error, search, note, controls } = usePaged('rotas.list');
  const [editing, setEditing] = useState<{ rota?: RotaInfo }>();
  const [openedName, setOpenedName] = useParameter('open');
  const opened = items?.find(({ name }) => name === openedName);
  const actions = (
    <>
      {controls}
      {isAnalyst && (
        <Button look="primary" icon={Plus} onClick={() => setEditing({})}>
          New rota…
        </Button>
      )}
    </>
  );
  return (
    <>
      <div className="cards">
        <Listing
          title="Rotas"
          className="tall"
          {...{ items, error, note, actions }}
          none={
            search
              ? 'No rota has that in it.'
              : 'There are none. A subscription that sends to a rota reaches whoever is on call.'
          }
          columns={[['Rota'], ['On call now', 140], ['Next', 290], ['Zone', 140], ['', 48]]}
          row={(rota) => (
            <tr key={rota.name} aria-current={rota === opened}>
              <td title={rota.title}>
                <OwnerBadge kind="rota" id={rota.name} />

                <button type="button" className="link" onClick={() => setOpenedName(rota.name)}>
                  {rota.name}
                </button>
                {rota.title && <span className="muted"> · {rota.title}</span>}
              </td>
              <td>{rota.onCall === null ? <Badge tone="bad">nobody</Badge> : <strong>{rota.onCall}</strong>}</td>
              <td title={nextOf(rota)}>{nextOf(rota)}</td>
              <td className="muted">{rota.zone}</td>
              <td className="actions">
                {isAnalyst && (
                  <DeleteButton
                    name={rota.name}
                    loses="Its members stay recipients. What is sent to it becomes a dead letter."
                    dependants={() => dependantsOf(`rota:${rota.name}`)}
                    remove={() =>
                      change('rotas.delete', { ...inBusiness(), name: rota.name, ifRevision: rota.revision })
                    }
                  />
                )}
              </td>
            </tr>
          )}
        />
      </div>
      {opened && (
        <DetailPane title={opened.title || opened.name} onClose={() => setOpenedName(undefined)}>
          <RotaDetail key={opened.name} rota={opened} onEdit={() => setEditing({ rota: opened })} />
        </DetailPane>
      )}
      {editing && (
        <RotaDialog
          key={editing.rota?.revision}
          rota={editing.rota}
          onReload={(rota) => setEditing({ rota })}
          onClose={() => setEditing(undefined)}
        />
      )}
    </>
  );
}
