import './mutes.css';
import { BellOff } from 'lucide-react';
import { useState, type ReactNode } from 'react';
import type { Mute, MuteFit, Weekly } from '../../broker/features/alerting/api/index.ts';
import { plural } from '../../engine/language/index.ts';
import type { Match } from '../../sdk/api/index.ts';
import { change, usePoll } from '../connection/calls.ts';
import { brokerNow } from '../connection/connection.ts';
import { inBusiness, usePaged } from '../business/business.tsx';
import { OwnerBadge } from '../ownership/OwnerBadge.tsx';
import { Dialog } from '../ui/Dialog.tsx';
import { Listing } from '../ui/Listing.tsx';
import { Badge, Button, Checkbox, TextField } from '../ui/controls.tsx';
import { formatDateTime } from '../ui/format.ts';
import { Callout } from '../ui/states.tsx';
import { showFailure, toast } from '../ui/toast.ts';
import { useForm } from '../ui/use-form.ts';

const DAYS = { mon: 'Mon', tue: 'Tue', wed: 'Wed', thu: 'Thu', fri: 'Fri', sat: 'Sat', sun: 'Sun' } as const;
const ALL_DAYS = Object.keys(DAYS) as Weekly['days'];

const hoursOf = ({ days, from, to, zone }: Weekly): string =>
  `${new Set(days).size === ALL_DAYS.length ? 'Daily' : days.map((day) => DAYS[day]).join(', ')} ${from} to ${to}, ${zone}`;

function describeFit({ count, alarms }: MuteFit['fits']): string {
  if (!count) return 'It fits no alarm that is active now.';
  const titles = alarms.slice(0, 3).map(({ title }) => title);
  return `It fits ${plural(count, 'active alarm')}: ${titles.join(', ')}${count > titles.length ? ', …' : ''}`;
}

export function MuteDialog({
  like,
  onClose,
}: {
  like?: Pick<Match, 'subscription' | 'key'>;
  onClose: () => void;
}): ReactNode {
  const subscriptions = usePoll('subscriptions.list', {}, Infinity).data?.map(({ id }) => id);
  const { form, bind, set } = useForm({
    subscription: like?.subscription ?? '',
    key: like?.key ?? '',
    when: '',
    recipient: '',
    from: '',
    for: '1h',
    comment: '',
  });
  const [isWeekly, setWeekly] = useState(false);
  const weekly = useForm<Weekly>({
    ...{ days: ['sat'], from: '22:00', to: '02:00' },
    zone: Intl.DateTimeFormat().resolvedOptions().timeZone,
  });
  /** One that is stored, and names something that is not there. */
  const [doubtful, setDoubtful] = useState<MuteFit & { id: string }>();
  async function save(): Promise<void> {
    const given = Object.fromEntries(Object.entries(form).filter(([, text]) => text.trim()));
    const from = form.from ? new Date(form.from).toISOString() : undefined;
    const mute = await change('mutes.create', {
      ...inBusiness(),
      ...given,
      from,
      weekly: isWeekly ? weekly.form : undefined,
    });
    if (mute.warnings.length) return setDoubtful(mute);
    const title = mute.weekly ? `Muted: ${hoursOf(mute.weekly)}` : `Muted until ${formatDateTime(mute.until!)}`;
    toast({ kind: mute.fits.count ? 'done' : 'notice', title, text: describeFit(mute.fits) });
    onClose();
  }
  async function takeBack(id: string): Promise<void> {
    await change('mutes.delete', { ...inBusiness(), id });
    setDoubtful(undefined);
  }
  function chooseWeekly(on: boolean): void {
    setWeekly(on);
    set({ for: on ? '' : '1h' });
  }
  const chooseDay = (day: string, on: boolean): void =>
    weekly.set({ days: ALL_DAYS.filter((each) => (each === day ? on : weekly.form.days.includes(each))) });

  if (doubtful)
    return (
      <Dialog
        key="doubt"
        title="Muted, but is it what you meant?"
        action="End it and edit"
        dismissal="Keep it"
        cautious
        onSubmit={() => takeBack(doubtful.id)}
        onCancel={onClose}
      >
        {doubtful.warnings.map((warning) => (
          <Callout key={warning} tone="wait">
            {warning}
          </Callout>
        ))}
        <p className="muted">{describeFit(doubtful.fits)}</p>
      </Dialog>
    );
  return (
    <Dialog title="Mute" action="Mute" onSubmit={save} onCancel={onClose}>
      <p className="muted">Nothing is sent for the matches that fit all that is filled in. They are still listed.</p>
      <div className="form-grid">
        <TextField
          label="For"
          hint="Such as 30m, 2h or 7d."
          required={!isWeekly}
          placeholder={isWeekly ? 'until it is ended' : undefined}
          {...bind('for')}
        />
        <TextField label="From" hint="Without a time, now." type="datetime-local" {...bind('from')} />
        <TextField label="Subscription" placeholder="any" suggestions={subscriptions} {...bind('subscription')} />
        <TextField label="Key" placeholder="any" {...bind('key')} />
        <TextField label="Condition" placeholder="such as peak < 95" {...bind('when')} />
        <TextField label="Only for the recipient" placeholder="everyone" {...bind('recipient')} />
        <TextField wide label="Why" {...bind('comment')} />
      </div>
      <Checkbox label="Every week, in certain hours" on={isWeekly} onChange={chooseWeekly} />
      {isWeekly && (
        <>
          <div className="mute-days" role="group" aria-label="Days on which it begins">
            {ALL_DAYS.map((day) => (
              <Checkbox
                key={day}
                label={DAYS[day]}
                on={weekly.form.days.includes(day)}
                onChange={(on) => chooseDay(day, on)}
              />
            ))}
          </div>
          <div className="mute-hours">
            <TextField label="Begins" type="time" required {...weekly.bind('from')} />
            <TextField
              label="Ends"
              hint={weekly.form.to <= weekly.form.from ? 'On the next day.' : undefined}
              type="time"
              required
              {...weekly.bind('to')}
            />
            <TextField
              label="Time zone"
              required
              suggestions={Intl.supportedValuesOf('timeZone')}
              {...weekly.bind('zone')}
            />
          </div>
        </>
      )}
    </Dialog>
  );
}

function scopeOf({ subscription, key, when, recipient }: Mute): string {
  const parts = [
    subscription ?? 'Every subscription',
    key && `for ${key}`,
    when && `when ${when}`,
    recipient && `to ${recipient}`,
  ];
  return parts.filter(Boolean).join(' ');
}

export function Mutes(): ReactNode {
  const { items, error, note, controls } = usePaged('mutes.list');
  const [adding, setAdding] = useState(false);
  const actions = (
    <>
      {controls}
      <Button look="primary" icon={BellOff} onClick={() => setAdding(true)}>
        New mute…
      </Button>
    </>
  );
  return (
    <div className="cards">
      <Listing
        title="Mutes"
        className="tall"
        {...{ items, error, note, actions }}
        none="Nothing is muted. A mute spares people for a while, such as during maintenance."
        columns={[['What'], ['Why'], ['Repeats'], ['By', 100], ['From', 215], ['Until', 215], ['', 80]]}
        row={(mute) => (
          <tr key={mute.id}>
            <td title={scopeOf(mute)}>
              <OwnerBadge kind="mute" id={mute.id} />
              {scopeOf(mute)}
            </td>
            <td title={mute.comment}>{mute.comment}</td>
            <td
              title={
                mute.weekly && `${hoursOf(mute.weekly)}${mute.until ? `, until ${formatDateTime(mute.until)}` : ''}`
              }
            >
              {mute.weekly && hoursOf(mute.weekly)}
            </td>
            <td>{mute.by}</td>
            <td className="muted number">
              {mute.period && Date.parse(mute.period.from) > brokerNow() + 1000 ? (
                formatDateTime(mute.period.from)
              ) : (
                <Badge tone="wait">in force</Badge>
              )}
            </td>
            <td className="muted number">{mute.period && formatDateTime(mute.period.until)}</td>
            <td className="actions">
              <Button
                aria-label={`End the mute of ${scopeOf(mute)}`}
                onClick={() =>
                  void change('mutes.delete', { ...inBusiness(), id: mute.id }).catch(showFailure('Cannot end it'))
                }
              >
                End
              </Button>
            </td>
          </tr>
        )}
      />
      {adding && <MuteDialog onClose={() => setAdding(false)} />}
    </div>
  );
}
