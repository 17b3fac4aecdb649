import { Pencil, Plus, Workflow } from 'lucide-react';
import { useState, type ReactNode } from 'react';
import type { OfferInfo } from '../../broker/features/alerting/api/index.ts';
import { plural } from '../../engine/language/index.ts';
import { hrefOf, useParameter } from '../navigation/route.ts';
import { editSubscription } from '../draft/actions.ts';
import { change, usePoll } from '../connection/calls.ts';
import { useRole } from '../connection/connection.ts';
import { dependantsOf } from '../dependants/dependants.ts';
import { OwnerBadge } from '../ownership/OwnerBadge.tsx';
import { DeleteButton } from '../ui/DeleteButton.tsx';
import { DetailPane } from '../ui/DetailPane.tsx';
import { Listing } from '../ui/Listing.tsx';
import { Badge, Button, Facts, Section } from '../ui/controls.tsx';
import { formatCount } from '../ui/format.ts';
import { OfferDialog } from './OfferDialog.tsx';
import { inBusiness, useBusiness, usePaged } from '../business/business.tsx';

function OfferDetail({ offer, onEdit }: { offer: OfferInfo; onEdit: () => void }): ReactNode {
  const { number, description, usage, when, oncePer, template, text, subscription } = offer;
  const isAnalyst = useRole('analyst');
  const { data: demand } = usePoll('offers.demand', { ...useBusiness(), number, limit: 50 }, 3000);
  return (
    <>
      {isAnalyst && (
        <div className="row">
          <Button icon={Pencil} onClick={onEdit}>
            Edit…
          </Button>
          {text && (
            <Button icon={Workflow} onClick={() => editSubscription(subscription)}>
              Open in the composer
            </Button>
          )}
        </div>
      )}
      {description && <p>{description}</p>}
      <Facts
        facts={[
          ['By text', <code>{usage}</code>],
          [
            'Pattern',
            text ? <a href={hrefOf('detection', subscription)}>{subscription}</a> : `Any that sends to offer:${number}`,
          ],
          ['Who gets it', when ? <code>{when}</code> : 'All who chose it'],
          ['Once per', oncePer || undefined],
          ['Template', template || 'plain words'],
        ]}
      />
      <Section title="What is wanted">
        <Facts
          facts={
            demand?.items.map(({ values, count }) => [
              Object.values(values).join(' ') || 'All of it',
              `by ${formatCount(count)}`,
            ]) ?? []
          }
        />
        {demand && (!demand.items.length || demand.next) && (
          <p className="muted small">{demand.next ? 'These are the first 50.' : 'Nobody has chosen it yet.'}</p>
        )}
      </Section>
    </>
  );
}

export function Offers(): ReactNode {
  const isAnalyst = useRole('analyst');
  const { items, error, search, note, controls } = usePaged('offers.list');
  const [openedNumber, setOpenedNumber] = useParameter('open');
  const [editing, setEditing] = useState<{ offer?: OfferInfo }>();
  const opened = items?.find(({ number }) => String(number) === openedNumber);
  const actions = (
    <>
      {controls}
      {isAnalyst && (
        <Button look="primary" icon={Plus} onClick={() => setEditing({})}>
          New offer…
        </Button>
      )}
    </>
  );
  return (
    <>
      <div className="cards">
        <Listing
          title="Offers"
          className="tall"
          {...{ items, error, note, actions }}
          none={
            search
              ? 'No offer has that in it.'
              : 'There are none. An offer is a numbered pattern with parameters, such as a stock and a threshold, from which recipients choose.'
          }
          columns={[['Offer'], ['By text'], ['Open to', 110], ['Chosen', 120], ['', 48]]}
          row={({ number, title, usage, open, listed, choiceCount, revision }) => (
            <tr key={number} aria-current={String(number) === openedNumber}>
              <td>
                <OwnerBadge kind="offer" id={String(number)} />

                <button type="button" className="link" onClick={() => setOpenedNumber(String(number))}>
                  {number} {title}
                </button>
              </td>
              <td className="mono">{usage}</td>
              <td>
                <Badge tone={open ? 'accent' : 'plain'}>{open ? 'anyone' : listed ? 'recipients' : 'staff only'}</Badge>
              </td>
              <td>
                <a className="link" href={hrefOf('people', 'recipients', 'offer', String(number))}>
                  {plural(choiceCount, 'time')}
                </a>
              </td>
              <td className="actions">
                {isAnalyst && (
                  <DeleteButton
                    name={`offer ${number}`}
                    loses={`Its own subscription goes with it, and ${plural(choiceCount, 'choice')}.`}
                    dependants={() => dependantsOf(`offer:${number}`)}
                    remove={() => change('offers.delete', { ...inBusiness(), number, ifRevision: revision })}
                  />
                )}
              </td>
            </tr>
          )}
        />
      </div>
      {opened && (
        <DetailPane title={`${opened.number} ${opened.title}`} onClose={() => setOpenedNumber(undefined)}>
          <OfferDetail key={opened.number} offer={opened} onEdit={() => setEditing({ offer: opened })} />
        </DetailPane>
      )}
      {editing && (
        <OfferDialog
          key={editing.offer?.revision}
          offer={editing.offer}
          onReload={(offer) => setEditing({ offer })}
          onClose={() => setEditing(undefined)}
        />
      )}
    </>
  );
}
