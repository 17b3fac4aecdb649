import { stringifyJson, type Disposable, type Provenance, type TriedMatch } from '../../../sdk/internal.ts';
import { showEnds, withActions } from '../../kernel/notify/action-trial.ts';
import type { BacktestProgress } from './api/index.ts';
import type { Effort } from './effort.ts';
import type { Sweep } from './sweep.ts';

const [MAX_MATCHES, MAX_BYTES] = [1000, 4 * 2 ** 20];

/** Gives every match of a backtest. It goes no further than has been asked for, so any number of them fit. */
export class MatchPages implements Disposable {
  private readonly found: TriedMatch[] = [];
  private bytes = 0;

  constructor(private readonly sweep: Sweep) {
    sweep.pass.onMatch = ({ match, notify, event }) => {
      const tried = withActions(match, notify);
      this.found.push(tried);
      this.bytes += event.body.length + (tried.actions ?? []).reduce((sum, { body }) => sum + body.length, 0);
    };
    showEnds(sweep.pass.run, (match) => {
      this.found.push(match);
      this.bytes += stringifyJson(match).length;
    });
  }

  get provenance(): Provenance {
    return this.sweep.past.provenance;
  }

  async next(seconds: number, effort: Effort): Promise<BacktestProgress & { matches: TriedMatch[] }> {
    await this.sweep.advance(seconds, effort, () => this.found.length >= MAX_MATCHES || this.bytes >= MAX_BYTES);
    this.bytes = 0;
    return { ...this.sweep.progress, counters: { ...this.sweep.pass.run.counters }, matches: this.found.splice(0) };
  }

  dispose(): void {
    this.sweep.dispose();
  }
}
