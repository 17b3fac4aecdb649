import { printExpression, type Expression, type TocsinEvent } from '../contracts/index.ts';
import type { Target } from './first-steps.ts';
import type { Run } from './run.ts';

const MOST = 100;
const NOTHING: readonly never[] = [];
const texts = new WeakMap<Expression, string>();

type Call = [call: Expression, cause: string];

const textOf = (condition: Expression): string =>
  texts.get(condition) ?? texts.set(condition, printExpression(condition)).get(condition)!;

const describe = ([call, cause]: Call): string => `${printExpression(call)} gave up: ${cause}`;

/** The calls in conditions that have given up. Subscriptions share conditions, so a call cannot say whose it is. */
export class GivenUp {
  private readonly calls = new Map<Expression, string>();

  get isEmpty(): boolean {
    return this.calls.size === 0;
  }

  add(call: Expression, cause: string): void {
    if (this.calls.size < MOST) this.calls.set(call, cause);
  }

  take(): readonly Call[] {
    if (this.isEmpty) return NOTHING;
    const taken = [...this.calls];
    this.calls.clear();
    return taken;
  }

  /** They were made while this run handled the event. */
  showOn(run: Run, event: TocsinEvent | undefined): void {
    for (const call of this.take()) if (event) run.skipped.untested(event, describe(call));
  }

  /** They were made by the filter, which names only the conditions that are true. `targets` are all that it tried. */
  showOnEach(targets: readonly Target[], event: TocsinEvent): void {
    const calls = this.take().map((each) => ({ text: printExpression(each[0]), cause: describe(each) }));
    for (const { run, condition } of targets.flatMap((each) =>
      each.shared ? [...each.shared.members.values()] : each,
    )) {
      const cause = event.fault ?? calls.find(({ text }) => textOf(condition!).includes(text))?.cause;
      if (cause !== undefined && (!event.provenance || run.reader.covers(event.provenance)))
        run.skipped.untested(event, cause);
    }
  }
}
