import type { Business } from '../people/business.ts';
import { mutesAll } from '../people/mutes.ts';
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
import { audienceOf, isWanted, limitKeyOf, offerNamed, type Audience } from './audience.ts';
import { backOff, isHopeless } from './back-off.ts';
import { noteAttempt, type DeliveryNote } from './delivery.ts';
import type { FanOutNote, Job } from './jobs.ts';
import type { OutboxParts } from './parts.ts';
import { KEPT_FOR, readNote } from './rows.ts';
import type * as Stages from './stages.ts';
import { Storms } from './storms.ts';

/** Recipients in one turn and one transaction. It bounds the memory that a fan-out takes, and how long others wait. */
const SLICE = 500;
/** An alert's state that was read longer ago than this is read again. */
const FRESH_FOR = 1000;

const isForOffer = ({ to }: Send): boolean => to.startsWith(OFFER_PREFIX);
const isTimed = ({ after, every }: Send): boolean => after !== undefined || every !== undefined;

/**
 * From a match to its notifications. In the match's own turn only the match and a job for each `<send>` are written,
 * however many will get it. The job then writes the notifications a slice at a time, each together with how far it has
 * come, so a crash neither loses one nor makes one twice.
 */
export class FanOut {
  readonly storms: Storms;
  private stages: typeof Stages | undefined;

  constructor(private readonly parts: OutboxParts) {
    this.storms = new Storms(parts.limits.maxRecipients, parts.counters.storms_untracked);
  }

  accept(match: Match, { sends, ttl, shares, topic }: Notify, provenance: Provenance): void {
    const { businesses, ownerOf, counters } = this.parts;
    const own = businesses.of(ownerOf(match.subscription) ?? '').name;
    for (const name of new Set(sends.map(({ business = own }) => business))) {
      const business = businesses.find(name);
      const theirs = sends.filter((send) => (send.business ?? own) === name);
      if (business) this.acceptFor(business, match, theirs, ttl, { provenance, sharedOn: shares ? topic : null });
      else counters.unsent.add();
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
    const { match } = readNote<AlertNote>(job.alertNote);
    const escalates = !match.cleared && (send.after !== undefined || job.note.again === true);
    const begun = job.note.cursor !== undefined;
    if (!begun && !(await this.isStillDue(job, business, match, escalates))) return parts.jobs.finish(job);
    if (business.mutes.on(match, job.provenance!, parts.now()).some(mutesAll)) return this.end(job, match);
    let audience: Audience;
    try {
      audience = await audienceOf(parts, business, job.note, match);
    } catch (error) {
      return this.failed(job, business, match, error);
    }
    if (escalates && !begun) parts.counters.escalations.add();
    if (await this.spread(job, business, match, audience)) this.end(job, match);
  }

  private acceptFor(
    business: Business,
    match: Match,
    all: Send[],
    ttl: number | undefined,
    visibility: Visibility,
  ): void {
    const { alerts, jobs, counters, limits, nextPosition } = this.parts;
    const now = this.parts.now();
    const sends = all.filter(({ to }) => {
      const offer = offerNamed(business, to);
      return !offer || isWanted(business, offer, match, limitKeyOf(this.parts, match), now);
    });
    if (!sends.length) return;
    const needsAnswer = !match.cleared && !sends.every(isForOffer);
    const muted = business.mutes.on(match, visibility.provenance, now).some(mutesAll);
    if (muted) counters.notifications_muted.add();
    if (muted && !needsAnswer) return;
    if (jobs.count >= limits.maxOutbox) return counters.outbox_dropped.add();
    const alert = nextPosition();
    alerts.add(
      alert,
      business.name,
      now,
      muted ? 'muted' : needsAnswer ? 'open' : 'told',
      {
        match,
        to: [...new Set(sends.map(({ to }) => to))],
        expires: ttl === undefined ? undefined : now + ttl,
        escalates: (needsAnswer && sends.some(isTimed)) || undefined,
      },
      visibility,
    );
    for (const [index, send] of sends.entries()) {
      if (muted && !isTimed(send)) continue;
      const alike = (other: Send): boolean =>
        (match.cleared ? other.after === undefined : other.after === send.after) &&
        other.template === send.template &&
        other.urgent === send.urgent &&
        other.every === send.every;
      const except = sends
        .slice(0, index)
        .filter(alike)
        .map(({ to }) => to);
      const note = { send, except: except.length ? except : undefined };
      const due = now + (match.cleared ? 0 : (send.after ?? 0));
      this.add(business.name, alert, due, note);
      if (business.groups.find(send.to)?.url) this.add(business.name, alert, due, { ...note, remote: true });
    }
  }

  private async isStillDue(
    job: Job<FanOutNote>,
    business: Business,
    match: Match,
    escalates: boolean,
  ): Promise<boolean> {
    const { alerts, ownerOf, readerOf, now } = this.parts;
    const { after } = job.note.send;
    if (match.cleared && after !== undefined)
      return (await alerts.escalatedBefore(job.alert!, business.name, match)) >= after;
    if (!escalates) return true;
    const state = now() - job.readAt < FRESH_FOR ? job.state : (await alerts.row(job.alert!))?.state;
    const owner = ownerOf(match.subscription);
    // Its id may since have been deleted, and taken by someone else.
    return (state === 'open' || state === 'muted') && owner !== undefined && readerOf(owner).covers(job.provenance!);
  }

  /** False if the broker stops first. */
  private async spread(job: Job<FanOutNote>, business: Business, match: Match, audience: Audience): Promise<boolean> {
    const { parts, storms } = this;
    const { passRecipientStages } = (this.stages ??= await import('./stages.ts'));
    const { send, except = [], cursor } = job.note;
    const stream = JSON.stringify([business.name, match.subscription, send, job.provenance]);
    const visibility = { provenance: job.provenance!, sharedOn: job.sharedOn };
    const mutes = business.mutes.on(match, job.provenance!, parts.now());
    const round = {
      parts,
      storms,
      business,
      send,
      stream,
      alert: job.alert!,
      time: job.time!,
      match,
      visibility,
      audience,
      mutes,
    };
    const ids = cursor === undefined ? audience.ids : audience.ids.filter((id) => id > cursor);
    for (let first = 0; ; first += SLICE) {
      if (parts.jobs.lanes.isClosed || parts.businesses.find(business.name) !== business) return false;
      const slice = ids.slice(first, first + SLICE);
      const reached = slice.filter((id) => {
        const person = audience.personOf(id);
        return (
          person && !except.some((to) => to === id || person.groups.includes(to)) && passRecipientStages(round, person)
        );
      });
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
    else jobs.update(job, { ...job.note, cursor: undefined, tries: undefined, again: true }, now + every);
  }

  private failed(job: Job<FanOutNote>, business: Business, match: Match, error: unknown): void {
    const { jobs, deliveries, counters } = this.parts;
    const now = this.parts.now();
    const tries = (job.note.tries ?? 0) + 1;
    if (jobs.lanes.isClosed) return;
    if (!(error instanceof NotFoundError) && !isHopeless(tries, job.time!, now))
      return jobs.update(job, { ...job.note, tries }, now + backOff(tries, job.position));
    const note: DeliveryNote = { kind: 'match', route: [], match: match.id, job: { ...job.note, tries: undefined } };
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
    jobs.finish(job);
  }
}
