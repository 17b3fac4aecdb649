import { TocsinEvent, UnavailableError, isEngineService, type Disposable, type Subscription } from '../sdk/internal.ts';
import { raisedTestOf } from '../engine/detection/raised.ts';
import { carryOver } from '../engine/detection/carry-over.ts';
import { Engine, type Outcome } from '../engine/detection/engine.ts';
import type { Run } from '../engine/detection/run.ts';
import { loadSnapshot, saveSnapshot, type Snapshot } from '../engine/detection/snapshot.ts';
import type { Assembler } from './assembler.ts';

export interface LocalRunListener {
  matched(outcome: Outcome): void;
  cleared?(key: string | null): void;
  /** A service threw, and the run gets nothing more. */
  failed(error: unknown): void;
}

/** One subscription on the broker's own engine, in a client. It has an engine to itself, so it feeds no other. */
export class LocalRun implements Disposable {
  readonly engine: Engine;
  run: Run | undefined;

  constructor(
    private readonly assembler: Assembler,
    storeId: string,
    private readonly listener: LocalRunListener,
  ) {
    const { services, origin } = assembler;
    this.engine = new Engine({
      ...{ services, storeId },
      createEvent: (init, arrival) => new TocsinEvent(init, 0, arrival, '', origin),
      onMatch: (outcome) => listener.matched(outcome),
      onFault: (_run, error) => listener.failed(error),
    });
  }

  /** Throws if the proxy lacks a service that the subscription needs. */
  static vet({ services }: Subscription, { running }: Assembler): void {
    const lacking = services.find((id) => isEngineService(id) && !running.includes(id));
    if (lacking)
      throw new UnavailableError(
        `It needs the service ${lacking}, which does not run in this proxy. Ask for that service, or accept code.`,
      );
  }

  /**
   * Runs the subscription on the services that run now, in place of what it ran, and with what that had waiting.
   * `stored` is the state from before a gap, in which nothing was heard.
   */
  follow(subscription: Subscription, stored?: Snapshot): void {
    const { engine, run: old } = this;
    LocalRun.vet(subscription, this.assembler);
    let snapshot = old ? saveSnapshot(old) : stored;
    if (old && old.subscription !== subscription)
      snapshot = carryOver(snapshot!, old.subscription, subscription, raisedTestOf(old)).snapshot;
    const run = engine.createRun(subscription, 1);
    if (snapshot) loadSnapshot(run, snapshot);
    if (stored) run.resume(engine.now, Math.max(0, engine.now - (stored.head.eventClock?.heardAt ?? engine.now)));
    run.matches.onCleared = (key) => this.listener.cleared?.(key);
    if (old) engine.detach(old);
    engine.attach((this.run = run));
  }

  dispose(): void {
    if (this.run) this.engine.detach(this.run);
    this.engine.dispose();
  }
}
