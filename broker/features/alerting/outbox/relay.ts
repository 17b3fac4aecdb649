/**
 * In a cluster the channels run on the steward, and each has one rate for all shards. A shard asks for turns, passes a notification
 * through its stages when it has one, and has the steward send it.
 */
import { setImmediate } from 'node:timers/promises';
import type { Disposable } from '../../../../sdk/internal.ts';
import type { ClusterNode } from '../../../kernel/services/cluster-node.ts';
import { digestOfAddress } from '../people/person.ts';
import type { DeliveryNote } from './delivery.ts';
import { errand } from './desks.ts';
import type { Outgoing } from './messages.ts';
import type { OutboxParts } from './parts.ts';
import { USUAL_PACE, type Attempted, type Pace, type Post } from './post.ts';
import type { Receipts } from './receipts.ts';

const [TURNS, SEND] = ['turns to send', 'send'];
/** For a channel that has no rate. */
const MANY_TURNS = 100;
/** In milliseconds. Older turns would add up to a burst, and after a longer wait the stages must judge again. */
const [TURNS_LAST, LONGEST_WAIT] = [1000, 2000];

/** Of the newest answers, between this many and twice as many are remembered. */
const REMEMBERED = 10_000;

type Wish = { channel: string; isUrgent: boolean };
type Grant = Pace & { turns: number };

/** Nothing was sent, or that is not known. It belongs in another lane, or its address has asked for a pause, or it is simply due again. */
export type NotTried = { outcome?: undefined; lane?: string; notBefore?: number };
type Relayed = (Attempted & { note: Partial<DeliveryNote> }) | NotTried;

export const hurry = errand('hurry', ({ deliveries }: OutboxParts, channel: string) => deliveries.hurry(channel));

/** A shard's end. */
export class Relay {
  private readonly grants = new Map<string, Grant & { until: number }>();
  /** By what was wished for, the lanes that wait for the answer. */
  private readonly waiting = new Map<string, Set<() => void>>();

  constructor(
    private readonly parts: OutboxParts,
    private readonly post: Post,
  ) {}

  paceOf(channel: string): Pace {
    return this.grants.get(channel) ?? USUAL_PACE;
  }

  /** Takes a turn. If it has none, `retry` is called when it may. */
  takeTurn(wish: Wish, retry: () => void): boolean {
    const grant = this.grants.get(wish.channel);
    if (grant?.turns && this.parts.now() < grant.until) return grant.turns-- > 0;
    const key = JSON.stringify(wish);
    if (!this.waiting.get(key)?.add(retry)) void this.ask(wish, key, new Set([retry]));
    return false;
  }

  giveBack(channel: string): void {
    const grant = this.grants.get(channel);
    if (grant) grant.turns++;
  }

  async attempt(outgoing: Outgoing): Promise<Attempted | NotTried | undefined> {
    const { note } = outgoing.delivery;
    try {
      const relayed = await this.post.attend(() => this.parts.askSteward!<Relayed>(SEND, outgoing));
      if (relayed.outcome) Object.assign(note, relayed.note);
      return relayed;
    } catch {
      // So that the next try waits until there is a steward.
      this.grants.clear();
      return this.post.isAborted ? undefined : {};
    }
  }

  private async ask(wish: Wish, key: string, lanes: Set<() => void>): Promise<void> {
    const { askSteward, clock, now } = this.parts;
    this.waiting.set(key, lanes);
    try {
      this.grants.set(wish.channel, { ...(await askSteward!<Grant>(TURNS, wish)), until: now() + TURNS_LAST });
    } catch {
      await new Promise<void>((resolve) => clock.after(TURNS_LAST / 4, resolve));
    }
    this.waiting.delete(key);
    for (const retry of lanes) retry();
  }
}

/** The steward's end. */
export class RelayEnd {
  /** By channel, the urgent ones first. */
  private readonly queues = new Map<string, (Wish & { grant(grant: Grant): void })[]>();
  private readonly timers = new Map<string, Disposable>();
  /** By attempt, so that a shard's next holder gets the answer that the last did not store, and sends nothing twice. */
  private readonly underWay = new Map<string, Promise<Relayed>>();
  private recent = new Map<string, Relayed>();
  private older = new Map<string, Relayed>();
  private readonly answering: Disposable[];
  private isClosed = false;

  constructor(
    private readonly parts: OutboxParts,
    private readonly post: Post,
    private readonly receipts: Receipts,
    cluster: Pick<ClusterNode, 'answer'>,
  ) {
    this.answering = [
      cluster.answer<Wish>(TURNS, (wish) => new Promise<Grant>((grant) => this.queue({ ...wish, grant }))),
      cluster.answer<Outgoing>(SEND, (outgoing) => this.send(outgoing)),
    ];
  }

  /** Starts nothing more. Resolves when what is under way has ended. */
  async close(): Promise<void> {
    this.isClosed = true;
    await Promise.all(this.underWay.values());
    // So that their answers leave first.
    await setImmediate();
    for (const each of [...this.answering, ...this.timers.values()]) each.dispose();
  }

  private queue(wish: Wish & { grant(grant: Grant): void }): void {
    const queue = [...(this.queues.get(wish.channel) ?? []), wish];
    this.queues.set(
      wish.channel,
      queue.sort((a, b) => Number(b.isUrgent) - Number(a.isUrgent)),
    );
    this.grant(wish.channel);
  }

  private grant(channel: string): void {
    const { clock, now } = this.parts;
    const [queue, pace] = [this.queues.get(channel)!, this.post.paceOf(channel)];
    const wait = (): number => this.post.throttle.turn(channel, pace.rate, now());
    this.timers.get(channel)?.dispose();
    while (queue.length) {
      const delay = wait();
      if (delay)
        return void this.timers.set(
          channel,
          clock.after(delay, () => this.grant(channel)),
        );
      let turns = 1;
      while (turns < (pace.rate ? pace.concurrency : MANY_TURNS) && !wait()) turns++;
      queue.shift()!.grant({ ...pace, turns });
    }
  }

  private async send(outgoing: Outgoing): Promise<Relayed> {
    const { parts, post } = this;
    const { note, position } = outgoing.delivery;
    const step = note.route[0]!;
    const key = `${position} ${note.tries ?? 0} ${digestOfAddress(step)}`;
    const [lane, notBefore] = [parts.deliveries.laneOf(step), post.throttle.pausedUntil(step)];
    const known = (): Relayed | Promise<Relayed> | undefined =>
      this.underWay.get(key) ?? this.recent.get(key) ?? this.older.get(key);
    if (known()) return known()!;
    if (lane !== outgoing.delivery.lane) return { lane };
    if (notBefore > parts.now()) return { notBefore };
    return new Promise((resolve) => {
      let isOver = false;
      const timer = parts.clock.after(LONGEST_WAIT, () => ((isOver = true), resolve({})));
      const enter = (): void => {
        const { concurrency } = post.paceOf(step.channel);
        if (isOver || this.isClosed || !post.hosts.hasRoom(lane, concurrency, enter, note.urgent)) return;
        timer.dispose();
        // The shard's last holder may have been waiting here with the same one.
        resolve(known() ?? post.hosts.during(lane, () => this.attemptOnce(key, outgoing)));
      };
      enter();
    });
  }

  private attemptOnce(key: string, outgoing: Outgoing): Promise<Relayed> {
    const attempt = this.attempt(outgoing);
    const again = attempt.then((relayed): Relayed => {
      this.underWay.delete(key);
      if (!relayed.outcome) return relayed;
      if (this.recent.size >= REMEMBERED) [this.older, this.recent] = [this.recent, new Map<string, Relayed>()];
      // Without the rest of the note, from which addresses may be erased meanwhile.
      const { title, text } = relayed.note;
      return this.recent.set(key, { ...relayed, note: { title, text } }).get(key)!;
    });
    this.underWay.set(key, again);
    return attempt;
  }

  private async attempt(outgoing: Outgoing): Promise<Relayed> {
    const { store, desks, now } = this.parts;
    const { note, subscription, lane } = outgoing.delivery;
    const { channel } = note.route[0]!;
    const attempted = store.isInDoubt ? undefined : await this.post.attempt(outgoing);
    if (!attempted) return {};
    // No one shard may have seen enough failures to know that the channel was down.
    if (this.post.throttle.answered(lane!, attempted.outcome === 'failed', now())) desks.tell(hurry, channel);
    if (attempted.outcome === 'sent' && attempted.reference !== undefined)
      this.receipts.expect(channel, attempted.reference, subscription!);
    return { ...attempted, note };
  }
}
