import {
  InputError,
  eventNodesOf,
  fromRecord,
  printExpression,
  type Disposable,
  type EventRecord,
  type Match,
  type Subscription,
} from '../../sdk/internal.ts';
import { usesTables } from '../../engine/detection/placement.ts';
import type { Feed } from '../feed.ts';
import { LocalRun } from '../local-run.ts';
import { randomId, type Parts } from '../parts.ts';

export interface Tapped {
  name: string;
  event?: EventRecord;
  time?: number;
  /** The event is a retained value, for the nodes that begin with those. */
  retained?: boolean;
}

/**
 * A subscription that runs at the subscriber. Its time is the broker's: when a deadline seems due it asks, and the
 * answer comes after every event that arrived before it, so a slow network changes no match.
 */
export class LocalSubscription implements Disposable {
  readonly end = 'tap-end';
  readonly on = { tapped: (tapped: Tapped): void => this.receive(tapped) };
  private readonly local: LocalRun;
  private readonly following: Disposable;
  private timer: Disposable | undefined;
  private wakeAt = Infinity;
  private isAfterGap = false;
  /** Before the last gap. It has seen the retained values from before then. */
  private heardUntil = -Infinity;

  constructor(
    private readonly parts: Parts,
    readonly subscription: Subscription,
    private readonly feed: Feed<Match>,
  ) {
    if (subscription.needsDisk)
      throw new InputError('Only the broker can send to people and keep matches on disk. Run this one there.');
    if (usesTables(subscription)) throw new InputError('Only the broker has lookup tables. Run this one there.');
    LocalRun.vet(subscription, parts.assembler);
    this.local = new LocalRun(parts.assembler, randomId().slice(0, 10), {
      matched: ({ match }) => feed.push(match),
      failed: (error) => feed.fail(error),
    });
    this.following = parts.assembler.changed.listen(() => this.local.run && this.follow());
  }

  begin(name: string): Promise<unknown> {
    const { pattern, clock } = this.subscription;
    // Every event on its topics moves an event clock, whatever it holds.
    const wants = eventNodesOf(pattern).map(({ topic, condition }) => ({
      topic,
      when: clock === 'arrival' && condition ? printExpression(condition) : undefined,
    }));
    this.isAfterGap = true;
    const retained = this.local.engine.repository.pattern(this.subscription).primed.map(({ source }) => source.topic);
    return this.parts.connection.requestNow('tap', { name, wants, ...(retained.length > 0 && { retained }) });
  }

  dispose(): void {
    this.timer?.dispose();
    this.following.dispose();
    this.local.dispose();
  }

  private follow(): void {
    try {
      this.local.follow(this.subscription);
    } catch (error) {
      this.feed.fail(error);
    }
  }

  private receive({ name, event: record, time = record!.arrival, retained }: Tapped): void {
    const { engine, run } = this.local;
    const event = record && fromRecord(record, this.parts.assembler.origin);
    if (this.isAfterGap && run) {
      this.heardUntil = engine.now;
      // Events went on while it was away, as in a pause.
      engine.guard(run, () => run.resume(time));
    }
    engine.advance(time);
    if (!run) this.follow();
    if (!event) this.wakeAt = Infinity;
    else if (!retained) engine.accept(event);
    else if (run && event.arrival >= this.heardUntil) engine.prime(run, run.detection.pattern.primed, [event]);
    this.isAfterGap = false;
    if (engine.nextWake >= this.wakeAt || !this.feed.isOpen) return;
    this.timer?.dispose();
    this.wakeAt = engine.nextWake;
    this.timer = this.parts.clock.after(this.wakeAt - engine.now, () => {
      this.wakeAt = Infinity;
      this.parts.connection.send('tap-tick', { name });
    });
  }
}
