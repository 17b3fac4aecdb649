import { setTimeout as sleep } from 'node:timers/promises';
import { NotFoundError, UnavailableError, type Page, type Principal } from '../../../../sdk/internal.ts';
import type { Caller } from '../../../kernel/control/handlers.ts';
import type { Kernel } from '../../../kernel/kernel.ts';

/** In milliseconds. A question that got no answer is put again for so long, and so often. */
const [ASKED_FOR, ASKED_EVERY] = [15_000, 100];

/** Something that is done at a desk, with what that desk has. Its input and its answer are plain data. */
export interface Errand<Desk, Input, Answer = void> {
  readonly purpose: string;
  run(desk: Desk, input: Input, caller: Caller): Answer | Promise<Answer>;
}

export const errand = <Desk, Input, Answer = void>(
  purpose: string,
  run: Errand<Desk, Input, Answer>['run'],
): Errand<Desk, Input, Answer> => ({ purpose: `alerting ${purpose}`, run });

/** How an errand travels. */
export interface Sent<Input = unknown> {
  input: Input;
  principal?: Principal | undefined;
}

/**
 * A desk is the alarms, the inbox, the outbox and the actions that one store holds. A single broker has one. A cluster has one in each
 * shard, for the subscriptions whose names are there, and the steward's for what belongs to no subscription.
 */
export class Desks {
  /** What gives up each question that is on its way. */
  private readonly asking = new Set<(reason: Error) => void>();

  /** @param own The desk that this is a part of. */
  constructor(
    private readonly kernel: Pick<Kernel, 'cluster' | 'pipeline'>,
    private readonly own: () => unknown,
  ) {}

  /** The answers of all desks, the steward's first; or that of one subscription's. Only the steward asks all, and one alone is asked only to read. */
  async ask<Input, Answer>(
    asked: Errand<never, Input, Answer>,
    input: Input,
    { caller, subscription }: { caller?: Caller; subscription?: string } = {},
  ): Promise<Answer[]> {
    const { cluster } = this.kernel;
    const sent: Sent = { input, principal: caller?.principal };
    const here = cluster && subscription !== undefined ? [] : [asked.run(this.own() as never, input, caller!)];
    const [own, others = []] = await Promise.all([
      Promise.all(here),
      cluster &&
        this.attend(() => cluster.askShards<Answer>(asked.purpose, sent, subscription), subscription !== undefined),
    ]);
    return [...own, ...others];
  }

  /** For the steward. It is done once at each desk, or at one subscription's, and stored with what this turn writes. */
  tell<Input>(order: Errand<never, Input>, input: Input, subscription?: string): void {
    const { remote } = this.kernel.pipeline;
    if (!remote || subscription === undefined) void order.run(this.own() as never, input, undefined as never);
    remote?.tell(subscription === undefined ? 'shards' : { name: subscription }, order.purpose, {
      input,
    } satisfies Sent);
  }

  /** For a shard, and for what may be done twice. */
  askSteward<Input, Answer>(asked: Errand<never, Input, Answer>, input: Input): Promise<Answer> {
    return this.attend(() => this.kernel.cluster!.askSteward(asked.purpose, { input } satisfies Sent), true);
  }

  /** For a shard. */
  tellSteward<Input>(order: Errand<never, Input>, input: Input): void {
    this.kernel.pipeline.remote!.tell('steward', order.purpose, { input } satisfies Sent);
  }

  /** For a desk that closes. The one that it waits for may be closing too, and be waiting for it. */
  abort(): void {
    for (const giveUp of this.asking) giveUp(new UnavailableError('This node is stopping. Try again.'));
    this.asking.clear();
  }

  /** A node that goes is no fault, for which a lane would rest: another soon answers in its place. */
  private attend<Answer>(ask: () => Promise<Answer>, mayRepeat: boolean): Promise<Answer> {
    const until = mayRepeat ? performance.now() + ASKED_FOR : 0;
    return new Promise((resolve, reject) => {
      const persist = (): Promise<Answer> =>
        ask().catch(async (error: unknown) => {
          if (!(error instanceof UnavailableError) || performance.now() > until || !this.asking.has(reject))
            throw error;
          await sleep(ASKED_EVERY);
          return persist();
        });
      this.asking.add(reject);
      void persist()
        .then(resolve, reject)
        .then(() => this.asking.delete(reject));
    });
  }
}

/** What only some desks have. Each of the others gives the message of its `NotFoundError`. */
export type IfThere<Answer> = { answer: Answer } | { missing: string };

export async function ifThere<Answer>(find: () => Answer | Promise<Answer>): Promise<IfThere<Answer>> {
  try {
    return { answer: await find() };
  } catch (error) {
    if (error instanceof NotFoundError) return { missing: error.message };
    throw error;
  }
}

/** Throws if no desk has it. */
export function whereThere<Answer>(all: IfThere<Answer>[]): [Answer, ...Answer[]] {
  const answers = all.flatMap((each) => ('answer' in each ? [each.answer] : []));
  if (answers.length) return answers as [Answer, ...Answer[]];
  throw new NotFoundError((all[0] as { missing: string }).missing);
}

/** Pages of rows, newest first, as one. */
export function joinPages<Item>(pages: Page<Item>[], limit: number, positionOf: (item: Item) => number): Page<Item> {
  const all = pages.flatMap(({ items }) => items).sort((a, b) => positionOf(b) - positionOf(a));
  const hasMore = all.length > limit || pages.some(({ next }) => next !== undefined);
  return { items: all.slice(0, limit), next: hasMore ? String(positionOf(all[limit - 1]!)) : undefined };
}
