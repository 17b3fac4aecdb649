import { quote } from '../../../../sdk/internal.ts';
import type { Alarm } from '../alarms/alarm.ts';
import { withRecipients } from './audience.ts';
import type { Business } from '../people/business.ts';
import { mutesAll } from '../people/mutes.ts';
import type { Person } from '../people/person.ts';
import {
  NotFoundError,
  OFFER_PREFIX,
  messageOf,
  type Match,
  type Notify,
  type Provenance,
  type Send,
} from '../../../../sdk/internal.ts';
import type { AlertNote, Visibility } from './alerts.ts';
import { audienceOf, isMeantBy, isWanted, limitKeyOf, offerNamed, type Audience } from './audience.ts';
import { backOff, isHopeless } from './back-off.ts';
import { noteAttempt, type DeliveryNote } from './delivery.ts';
import type { FanOutNote, Job } from './jobs.ts';
import { Marks } from './marks.ts';
import type { OutboxParts } from './parts.ts';
import type { Round } from './recipient-stages.ts';
import { KEPT_FOR, readNote } from './rows.ts';
import type * as Stages from './stages.ts';
import { Storms } from './storms.ts';

/** Recipients in one turn and one transaction. It bounds the memory that a fan-out takes, and how long others wait. */
const SLICE = 500;
/** An alert's state that was read longer ago than this is read again. */
const FRESH_FOR = 1000;

/** What it needs of a `<notify>`. */
type Sending = Pick<Notify, 'sends' | 'cleared'> &
  Partial<Pick<Notify, 'ttl' | 'shares' | 'topic' | 'title'>> &
  Pick<FanOutNote, 'toldOnly'> &
  Pick<AlertNote, 'reason'> & {
    /** The sends of other matches that say the same, whose recipients need not hear it twice. */
    besides?: Send[];
  };

const isForOffer = ({ to }: Send): boolean => to.startsWith(OFFER_PREFIX);
const isTimed = ({ after, every }: Send): boolean => after !== undefined || every !== undefined;

/**
 * From a match to its notifications. In the match's own turn only the match and a job for each `<send>` are written,
 * however many will get it. The job then writes the notifications a slice at a time, each together with how far it has
 * come, so a crash neither loses one nor makes one twice.
 */
export class FanOut {
  readonly storms: Storms;
  readonly marks: Marks;
  private stages: typeof Stages | undefined;

  constructor(private readonly parts: OutboxParts) {
    this.storms = new Storms(parts.limits.maxRecipients, parts.counters.storms_untracked);
    this.marks = new Marks(parts);
  }

  accept(match: Match, notify: Sending, provenance: Provenance, alarm: AlertNote['alarm']): void {
    const { businesses, ownerOf, counters } = this.parts;
    const { sends, shares, topic = '' } = notify;
    const own = businesses.of(ownerOf(match.subscription) ?? '').name;
    for (const name of new Set(sends.map(({ business = own }) => business))) {
      const business = businesses.find(name);
      const theirs = { ...notify, sends: sends.filter((send) => (send.business ?? own) === name) };
      if (business) this.acceptFor(business, match, theirs, alarm, { provenance, sharedOn: shares ? topic : null });
      else counters.unsent.add();
    }
  }

  /** For an alarm that was just shelved: those who have heard of it do so again when it returns. */
  async tellAgain(alarm: Alarm): Promise<void> {
    const { alerts, businesses, now } = this.parts;
    for (const { business, position, note } of await alerts.lastOf(alarm)) {
      const sends = readNote<AlertNote>(note).sends?.filter((send) => !isTimed(send) && !isForOffer(send)) ?? [];
      for (const [index, send] of sends.entries()) {
        const except = sends.slice(0, index).map(({ to }) => to);
        this.addFor(businesses.get(business), position, now(), { send, except, again: true, parked: true });
      }
    }
  }

  /** Each name has a lane, so that neither a large group nor one whose system is down holds up another. */
  add(business: string, alert: number, due: number, note: FanOutNote): void {
    this.parts.jobs.add(`${note.remote ? 'look-up' : 'send'} ${business} ${note.send.to}`, due, alert, note);
  }

  async handle(job: Job<FanOutNote>): Promise<void> {
    const { parts } = this;
    const { send } = job.note;
    const business = parts.businesses.find(job.business ?? '');
    if (!business || job.alertNote === null) return parts.jobs.finish(job);
    const note = readNote<AlertNote>(job.alertNote);
    const { match } = note;
    const escalates = !match.cleared && (send.after !== undefined || job.note.again === true);
    const begun = job.note.cursor !== undefined;
    const isDue = begun || (await this.isStillDue(job, business, note, escalates || job.note.parked === true));
    // Jobs go one at a time, so a storm must not ask for each. The stages before sending ask again.
    await parts.silencer.learn([match.subscription], job.readAt);
    const silence = job.note.isResent ? undefined : parts.silencer.on(business, match, job.provenance!, parts.now());
    const told = match.cleared ? await this.toldOf(job, business, match) : [];
    if (!isDue && !told.length) return parts.jobs.finish(job);
    if (silence && !match.cleared && note.alarm && !isForOffer(send))
      return parts.jobs.update(job, { ...job.note, parked: true }, silence.until);
    if (silence && !told.length) return this.end(job, match);
    let audience: Audience = { ids: [], personOf: (id) => business.recipients.find(id) };
    try {
      if (isDue && !silence) audience = await audienceOf(parts, business, job.note, match);
      if (!audience.ids.length && !match.cleared && !audience.offer && !begun && !business.groups.find(send.to)?.url)
        throw new NotFoundError(`${quote(send.to)} has no members just now. Add one, and send this again.`);
    } catch (error) {
      if (!told.length) return this.failed(job, business, match, error);
    }
    if (told.length) audience = withRecipients(audience, told, parts, business);
    if (escalates && !begun) parts.counters.escalations.add();
    if (await this.spread(job, business, note, audience)) this.end(job, match);
  }

  /** Those who heard of the alarm through this job's `<send>`. */
  private async toldOf({ note }: Job<FanOutNote>, business: Business, match: Match): Promise<string[]> {
    const rows = note.remote ? [] : await this.parts.told.of(business.name, match);
    return rows.filter(({ via }) => via === note.send.to).map((row) => row.recipient);
  }

  private addFor(business: Business, alert: number, due: number, note: FanOutNote): void {
    this.add(business.name, alert, due, note);
    if (business.groups.find(note.send.to)?.url) this.add(business.name, alert, due, { ...note, remote: true });
  }

  private acceptFor(
    business: Business,
    match: Match,
    notify: Sending,
    alarm: AlertNote['alarm'],
    visibility: Visibility,
  ): void {
    const { alerts, jobs, counters, limits, nextPosition } = this.parts;
    const { ttl, title, reason } = notify;
    const besides = notify.besides?.filter((send) => send.business === business.name) ?? [];
    const now = this.parts.now();
    const sends = notify.sends.filter(({ to }) => {
      const offer = offerNamed(business, to);
      return !offer || isWanted(business, offer, match, limitKeyOf(this.parts, match), now);
    });
    if (!sends.length) return;
    const isForStaff = !sends.every(isForOffer);
    const needsAnswer = !match.cleared && isForStaff;
    const muted = business.mutes.on(match, visibility.provenance, now).some(mutesAll);
    if (muted) counters.notifications_muted.add();
    if (muted && !isForStaff) return;
    if (jobs.count >= limits.maxOutbox) return counters.outbox_dropped.add();
    const alert = nextPosition();
    const names = [...new Set(sends.map(({ to }) => to))];
    const note: AlertNote = {
      ...{ match, to: names, title, reason, alarm, sends: alarm && needsAnswer ? sends : undefined },
      expires: ttl === undefined ? undefined : now + ttl,
      escalates: (needsAnswer && sends.some(isTimed)) || undefined,
      tellsEnd: notify.cleared || undefined,
    };
    alerts.add(alert, business.name, now, !needsAnswer ? 'told' : muted ? 'muted' : 'open', note, visibility);
    for (const [index, send] of sends.entries()) {
      if (muted && !isTimed(send) && !match.cleared && (!alarm || isForOffer(send))) continue;
      const alike = (other: Send): boolean =>
        (match.cleared ? other.after === undefined : other.after === send.after) &&
        other.template === send.template &&
        other.urgent === send.urgent &&
        other.every === send.every;
      const except = [...besides, ...sends.slice(0, index).filter(alike)].map(({ to }) => to);
      const due = now + (match.cleared ? 0 : (send.after ?? 0));
      this.addFor(business, alert, due, {
        send,
        except: except.length ? except : undefined,
        toldOnly: notify.toldOnly,
      });
    }
  }

  private async isStillDue(
    job: Job<FanOutNote>,
    business: Business,
    { match, alarm }: AlertNote,
    isLater: boolean,
  ): Promise<boolean> {
    const { alerts, ownerOf, readerOf, now } = this.parts;
    const { after } = job.note.send;
    if (job.note.toldOnly) return false;
    if (match.cleared && after !== undefined)
      return (await alerts.escalatedBefore(job.alert!, business.name, match)) >= after;
    if (!isLater) return true;
    // Of the matches that an alarm has had in one silence, the last says all.
    const mayBeOutdated = job.note.parked && alarm === 'ends' && !isTimed(job.note.send);
    if (mayBeOutdated && (await alerts.hasLater(job.alert!, business.name, match, job.note.send.to))) return false;
    const state = now() - job.readAt < FRESH_FOR ? job.state : (await alerts.row(job.alert!))?.state;
    const owner = ownerOf(match.subscription);
    // Its id may since have been deleted, and taken by someone else.
    return (state === 'open' || state === 'muted') && owner !== undefined && readerOf(owner).covers(job.provenance!);
  }

  /** False if the broker stops first. */
  private async spread(
    job: Job<FanOutNote>,
    business: Business,
    { match, alarm }: AlertNote,
    audience: Audience,
  ): Promise<boolean> {
    const { parts, storms } = this;
    const { marksFor, passRecipientStages } = (this.stages ??= await import('./stages.ts'));
    const { send, except = [], cursor } = job.note;
    const stream = JSON.stringify([business.name, match.subscription, send, job.provenance]);
    const visibility = { provenance: job.provenance!, sharedOn: job.sharedOn };
    const mutes = business.mutes.on(match, job.provenance!, parts.now());
    const round: Round = {
      parts,
      storms,
      marks: this.marks,
      business,
      send,
      stream,
      alert: job.alert!,
      time: job.time!,
      match,
      visibility,
      audience,
      mutes,
      isResent: job.note.isResent,
      outlastsMutes: !audience.offer && (alarm !== undefined || match.cleared === true || job.note.isResent === true),
    };
    const ids = cursor === undefined ? audience.ids : audience.ids.filter((id) => id > cursor);
    const peopleOf = (slice: string[]): Person[] =>
      slice
        .map((id) => audience.personOf(id))
        .filter(
          (person): person is Person => !!person && !except.some((to) => isMeantBy(business, to, person, parts.now())),
        );
    for (let first = 0; ; first += SLICE) {
      const slice = ids.slice(first, first + SLICE);
      if (parts.askSteward && audience.offer?.per !== undefined) {
        const marks = peopleOf(slice).flatMap((person) => marksFor(round, person));
        round.taken = await this.marks.claim({ business: business.name, alert: round.alert, time: round.time, marks });
      }
      if (parts.jobs.lanes.isClosed || parts.businesses.find(business.name) !== business) return false;
      const reached = peopleOf(slice).filter((person) => passRecipientStages(round, person));
      parts.alerts.reached(round.alert, reached.length, send.after);
      if (first + SLICE >= ids.length) return true;
      parts.jobs.update(job, { ...job.note, cursor: slice.at(-1) });
      await parts.store.saved().catch(() => undefined);
      if (parts.store.failure) {
        parts.jobs.update(job, { ...job.note, cursor: slice.at(-1) }, parts.now());
        return false;
      }
    }
  }

  private end(job: Job<FanOutNote>, match: Match): void {
    const { jobs } = this.parts;
    const now = this.parts.now();
    const { every } = job.note.send;
    if (every === undefined || match.cleared || now - job.time! > KEPT_FOR) jobs.finish(job);
    else
      jobs.update(
        job,
        { ...job.note, cursor: undefined, tries: undefined, parked: undefined, again: true },
        now + every,
      );
  }

  private failed(job: Job<FanOutNote>, business: Business, match: Match, error: unknown): void {
    const { jobs, deliveries, counters } = this.parts;
    const now = this.parts.now();
    const tries = (job.note.tries ?? 0) + 1;
    if (jobs.lanes.isClosed) return;
    if (!(error instanceof NotFoundError) && !isHopeless(tries, job.time!, now))
      return jobs.update(job, { ...job.note, tries }, now + backOff(tries, job.position));
    const note: DeliveryNote = {
      kind: 'match',
      route: [],
      match: match.id,
      job: { ...job.note, tries: undefined, parked: undefined },
    };
    noteAttempt(note, now, 'noted', messageOf(error));
    deliveries.add({
      business: business.name,
      recipient: job.note.send.to,
      subscription: match.subscription,
      alert: job.alert,
      state: 'dead',
      note,
    });
    counters.unsent.add();
    // A reminder may find somebody next time.
    this.end(job, match);
  }
}
