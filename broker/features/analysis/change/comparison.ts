import { sourceOf } from '../../../../engine/detection/engine.ts';
import {
  TocsinEvent,
  formatDuration,
  type Disposable,
  type Match,
  type Principal,
  type Provenance,
  type Send,
} from '../../../../sdk/internal.ts';
import type { Kernel } from '../../../kernel/kernel.ts';
import { showEnds, withActions } from '../../../kernel/notify/action-trial.ts';
import type { AsideParts } from '../../../kernel/subscribe/engine-aside.ts';
import type { ChangePreview } from '../api/index.ts';
import type { Effort } from '../effort.ts';
import { Pass, startOf } from '../pass.ts';
import type { Past } from '../past.ts';
import { Sweep } from '../sweep.ts';
import { Ledger, type Side } from './ledger.ts';
import type { Touched } from './touched.ts';

/** Replays one past through some subscriptions as they are, and beside that as they would be. */
export class Comparison implements Disposable {
  private readonly sweep: Sweep;
  private readonly before: Pass;
  private readonly ledger = new Ledger();

  constructor(
    private readonly kernel: AsideParts & Pick<Kernel, 'extensions'>,
    private readonly touched: Touched[],
    past: Past,
    private readonly caller: Principal,
  ) {
    const on = (side: Side): NonNullable<Touched[Side]>[] => touched.flatMap((each) => each[side] ?? []);
    const { pass: after } = (this.sweep = new Sweep(kernel, on('after'), past));
    const before = (this.before = new Pass(kernel, on('before'), past, startOf(past)));
    const remade = new Set(touched.map(({ id }) => sourceOf(id)));
    this.sweep.take = function* (entry) {
      // Each side makes their matches anew.
      if (entry instanceof TocsinEvent && entry.form === 'match' && remade.has(entry.source)) return;
      yield* before.take(entry);
      yield* after.take(entry);
    };
    this.follow(before, 'before');
    this.follow(after, 'after');
  }

  get provenance(): Provenance {
    return this.sweep.past.provenance;
  }

  /** Goes on for up to so long, and gives all that it has found since its start. */
  async next(seconds: number, effort: Effort): Promise<ChangePreview> {
    const { sweep } = this;
    await sweep.advance(seconds, effort);
    if (sweep.isDone) await effort.run(this.before.end(sweep.past.to));
    return { ...sweep.progress, ...this.ledger.summary(this.touched) };
  }

  dispose(): void {
    this.sweep.dispose();
    this.before.engine.dispose();
  }

  private follow(pass: Pass, side: Side): void {
    const owners = new Map(
      this.touched.map(({ id, change, owner }) => [
        id,
        side === 'before' || change === 'downstream' ? owner : this.caller.name,
      ]),
    );
    pass.onMatch = ({ match, notify }) => {
      const told = (): string[] => [
        ...new Set(notify.sends.flatMap((send) => this.reachedBy(send, match, owners.get(match.subscription)!))),
      ];
      this.ledger.add(side, withActions(match, notify), notify, told);
    };
    for (const run of pass.runs) showEnds(run, (match) => this.ledger.add(side, match, undefined, () => []));
  }

  private reachedBy(send: Send, match: Match, owner: string): string[] {
    const names = this.kernel.extensions.flatMap(
      (each) => each.recipientsOf?.(send, Date.parse(match.time), owner, this.caller) ?? [],
    );
    return names.map((name) =>
      send.after ? `${name}, unless it is acknowledged in ${formatDuration(send.after)}` : name,
    );
  }
}
