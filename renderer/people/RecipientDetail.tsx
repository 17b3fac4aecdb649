import { Link, Pencil, Plus, Send, X } from 'lucide-react';
import { useState, type ReactNode } from 'react';
import type { RecipientInfo } from '../../broker/features/alerting/api/index.ts';
import type { Address, Choice } from '../../sdk/api/index.ts';
import { hrefOf } from '../navigation/route.ts';
import { change, usePoll } from '../connection/calls.ts';
import { useRole } from '../connection/connection.ts';
import { DeliveryBadge } from '../inbox/DeliveryDetail.tsx';
import { confirm } from '../ui/confirm.ts';
import { Badge, Button, CopyButton, Facts, IconButton, Section, SelectField, TextField } from '../ui/controls.tsx';
import { Dialog } from '../ui/Dialog.tsx';
import { formatDateTime } from '../ui/format.ts';
import { showFailure } from '../ui/toast.ts';
import { inBusiness, useBusiness } from '../business/business.tsx';
import { sendTest } from './send-test.ts';

export const choiceText = ({ offer, values }: Choice): string => [offer, ...Object.values(values)].join(' ');

function ChooseDialog({ id, onClose }: { id: string; onClose: () => void }): ReactNode {
  const offers = usePoll('offers.list', { ...useBusiness(), limit: 1000 }, Infinity).data?.items;
  const [number, setNumber] = useState('');
  const [texts, setTexts] = useState<Record<string, string>>({});
  const offer = offers?.find((each) => String(each.number) === number) ?? offers?.[0];
  async function save(): Promise<void> {
    const given = offer!.parameters.filter(({ name }) => texts[name]?.trim());
    const values = Object.fromEntries(
      given.map(({ name, type }) => [name, type === 'number' ? Number(texts[name]) : texts[name]!]),
    );
    await change('recipients.choose', { ...inBusiness(), id, offer: offer!.number, values });
    onClose();
  }
  return (
    <Dialog title={`Choose an offer for ${id}`} action={offer && 'Choose'} onSubmit={save} onCancel={onClose}>
      {offer ? (
        <div className="form-grid">
          <SelectField
            wide
            label="Offer"
            hint={offer.description}
            options={Object.fromEntries(offers!.map((each) => [each.number, `${each.number} ${each.title}`]))}
            value={String(offer.number)}
            onChoose={setNumber}
          />
          {offer.parameters.map(({ name, label, type, default: usual, min, max, choices }) => (
            <TextField
              key={name}
              {...{ label: label || name, type, min, max, step: 'any', suggestions: choices }}
              required={usual === undefined}
              placeholder={usual?.toString()}
              value={texts[name] ?? ''}
              onText={(text) => setTexts({ ...texts, [name]: text })}
            />
          ))}
        </div>
      ) : (
        <p className="muted">{offers ? 'There are no offers yet. Make one under Offers.' : 'Loading…'}</p>
      )}
    </Dialog>
  );
}

function OwnPage({ id }: { id: string }): ReactNode {
  const [link, setLink] = useState<{ url: string; expires: string }>();
  const make = (revoke: boolean): void =>
    void change('recipients.link', { ...inBusiness(), id, revoke }).then(setLink, showFailure('Cannot make a link'));
  return (
    <Section title="Their own page">
      {link && (
        <>
          <div className="row">
            <input className="grow mono" aria-label="Link to their page" readOnly value={link.url} />
            <CopyButton label="Copy the link" text={link.url} />
          </div>
          <p className="muted small">Whoever has it can change their choices, until {formatDateTime(link.expires)}.</p>
        </>
      )}
      <div className="row">
        <Button icon={Link} onClick={() => make(false)}>
          Make a link
        </Button>
        {link && <Button onClick={() => make(true)}>Void the earlier ones</Button>}
      </div>
    </Section>
  );
}

async function startAgain({ id, addresses, revision }: RecipientInfo, stopped: Address): Promise<void> {
  const text = 'Its owner asked for nothing more to be sent there. Do this only if they have asked again.';
  if (!(await confirm({ title: `Send to ${stopped.to} again?`, text, action: 'Start it again' }))) return;
  await change('recipients.put', {
    ...inBusiness(),
    id,
    ifRevision: revision,
    addresses: addresses.map((each) => (each === stopped ? { ...each, stopped: false } : each)),
  });
}

export function RecipientDetail({ recipient, onEdit }: { recipient: RecipientInfo; onEdit: () => void }): ReactNode {
  const { id, addresses, use, zone, quiet, groups, choices } = recipient;
  const isAnalyst = useRole('analyst');
  const [choosing, setChoosing] = useState(false);
  const latest = usePoll('deliveries.list', { ...useBusiness(), recipient: id, limit: 5 }, 3000).data?.items ?? [];
  return (
    <>
      {isAnalyst && (
        <div className="row">
          <Button icon={Pencil} onClick={onEdit}>
            Edit…
          </Button>
          <Button icon={Plus} onClick={() => setChoosing(true)}>
            Choose an offer…
          </Button>
        </div>
      )}
      <Facts
        facts={[
          ['Id', id],
          ['Groups', groups.join(', ') || undefined],
          ['Zone', zone ?? "the business's"],
          ['Quiet hours', quiet ? `${quiet.from} to ${quiet.to}` : 'none'],
        ]}
      />
      <Section title={use === 'all' ? 'Addresses, all at once' : 'Addresses, in this order'}>
        {addresses.map((address, index) => (
          <div key={index} className="row small">
            <Badge>{address.channel}</Badge>
            <span className="grow clip" title={address.to}>
              {address.to}
            </span>
            {address.stopped ? (
              <button
                type="button"
                className="link"
                disabled={!isAnalyst}
                onClick={() => void startAgain(recipient, address).catch(showFailure('Cannot start it'))}
              >
                stopped
              </button>
            ) : (
              isAnalyst && (
                <IconButton
                  icon={Send}
                  label={`Send a test to ${address.to}`}
                  onClick={() => sendTest({ recipient: id, channel: address.channel, to: address.to })}
                />
              )
            )}
          </div>
        ))}
        {!addresses.length && <p className="muted small">None, so nothing reaches them.</p>}
      </Section>
      {choices.length > 0 && (
        <Section title="Choices">
          {choices.map((choice) => (
            <div key={choiceText(choice)} className="row small">
              <span className="grow clip">{choiceText(choice)}</span>
              {isAnalyst && (
                <IconButton
                  icon={X}
                  label={`End ${choiceText(choice)}`}
                  onClick={() =>
                    void change('recipients.drop', { ...inBusiness(), id, ...choice }).catch(
                      showFailure('Cannot end it'),
                    )
                  }
                />
              )}
            </div>
          ))}
        </Section>
      )}
      {latest.length > 0 && (
        <Section title="Sent lately">
          {latest.map(({ id: own, title, subscription, kind, state }) => (
            <a key={own} className="row link small" href={hrefOf('inbox', 'log', own)}>
              <span className="grow clip">{title || subscription || kind}</span>
              <DeliveryBadge state={state} />
            </a>
          ))}
        </Section>
      )}
      {isAnalyst && <OwnPage id={id} />}
      {choosing && <ChooseDialog id={id} onClose={() => setChoosing(false)} />}
    </>
  );
}
