import { createHash, randomBytes } from 'node:crypto';
import {
  ConflictError,
  ForbiddenError,
  LimitError,
  NotFoundError,
  every,
  formatDuration,
  messageOf,
  plural,
  quote,
  type BrokerContext,
  type Disposable,
  type Principal,
} from '../../../sdk/internal.ts';
import { HOLDS, Hold, type Kept } from './hold.ts';
import { Request, read, type Answer, type Follow } from './requests.ts';
import type { Settings } from './settings.ts';

const MINUTE = 60_000;

/** A ticket is a secret, so only this is stored. */
const keyOf = (ticket: string): string => createHash('sha256').update(ticket).digest('hex');

/** The holds that were started at this broker. They stay here, wherever their clients go. */
export class Holds implements Disposable {
  private readonly holds = new Map<string, Hold>();
  private sweeping: Disposable | undefined;

  private constructor(private readonly context: BrokerContext<Settings>) {
    context.broker.onAccountDeleted((name) => this.of(name).forEach((hold) => this.end(hold)));
  }

  static async open(context: BrokerContext<Settings>): Promise<Holds> {
    const holds = new Holds(context);
    for (const [key, kept] of await context.broker.storage.list<Kept>(HOLDS)) holds.resume(holds.add(key, kept));
    return holds;
  }

  /** Gives the ticket, once the hold is on disk. */
  async start(principal: Principal, follow: Follow): Promise<string> {
    const { broker, settings, clock } = this.context;
    if (this.holds.size >= settings.maxHolds || this.of(principal.name).length >= settings.maxHoldsPerUser) {
      this.context.counter('refused_holds', 'Holds that were not started, since there were too many').add();
      throw new LimitError('There are as many holds as this broker, or this user, may have. End some with move-end.');
    }
    const ticket = `${broker.mesh.id}.${randomBytes(18).toString('base64url')}`;
    const hold = this.add(keyOf(ticket), { principal, follow, visit: 0, seen: clock.now(), dropped: 0 });
    try {
      hold.follow();
      hold.save();
      await broker.storage.saved();
    } catch (error) {
      this.end(hold);
      throw error;
    }
    return ticket;
  }

  async answer(fields: unknown): Promise<Answer> {
    const { broker, settings, clock } = this.context;
    const { verb, ticket, user, visit, after = 0 } = read(Request, fields, 'The request');
    const hold = this.holds.get(keyOf(ticket));
    if (!hold)
      throw new NotFoundError(
        `No hold has that ticket. It was ended, or not used for ${formatDuration(settings.keepFor)}. Start another.`,
      );
    const { kept } = hold;
    if (kept.principal.name !== user)
      throw new ForbiddenError(`That ticket is not for ${quote(user)}. Sign in as the user who started the hold.`);
    if (visit !== undefined && visit !== kept.visit)
      throw new ConflictError('Another client has moved in with this ticket. To take over, move in without a visit.');
    if (clock.now() - kept.seen > MINUTE / 2) {
      kept.seen = clock.now();
      hold.save();
    }
    if (verb === 'next') return hold.next(after);
    if (verb === 'out') hold.confirm(after);
    hold.rest();
    if (verb === 'end') this.end(hold);
    if (verb === 'in') this.resume(hold);
    if (verb === 'in' && visit === undefined) {
      kept.visit++;
      hold.save();
    }
    const answer = { visit: kept.visit, held: hold.size };
    await broker.storage.saved();
    return answer;
  }

  dispose(): void {
    this.sweeping?.dispose();
    for (const hold of this.holds.values()) hold.rest();
  }

  private of(user: string): Hold[] {
    return [...this.holds.values()].filter(({ kept }) => kept.principal.name === user);
  }

  private add(key: string, kept: Kept): Hold {
    const hold = new Hold(this.context, key, kept);
    this.holds.set(key, hold);
    this.sweeping ??= every(this.context.clock, MINUTE, () => this.sweep());
    return hold;
  }

  /** Its user may have lost a right since the start, or have it again. What is held already can still be taken. */
  private resume(hold: Hold): void {
    try {
      hold.follow();
    } catch (error) {
      this.context.log.warn(`A hold does not follow all that it was started with: ${messageOf(error)}`);
    }
  }

  private end(hold: Hold): void {
    if (this.holds.delete(hold.key)) hold.destroy();
  }

  private sweep(): void {
    const { clock, settings, log } = this.context;
    for (const hold of this.holds.values()) {
      const away = clock.now() - hold.kept.seen;
      // One whose client left without a word gives its memory back.
      if (away > 2 * MINUTE) hold.rest();
      if (away <= settings.keepFor) continue;
      log.warn(`A hold of ${hold.kept.principal.name} has expired, with ${plural(hold.size, 'notification')}.`);
      this.context.counter('expired_holds', 'Holds that were ended because their clients stayed away').add();
      this.end(hold);
    }
  }
}
