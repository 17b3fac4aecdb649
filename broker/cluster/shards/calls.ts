/** The kernel's calls about what is kept in shards. */
import { ConflictError, NotFoundError, disposable } from '../../../sdk/internal.ts';
import type { CallName, CheckedInput, Disposable, Match, Output, TocsinError } from '../../../sdk/internal.ts';
import type { CallHandlers, Caller, StreamHandlers } from '../../kernel/control/handlers.ts';
import type { GatheringParts } from '../gathering.ts';
import { matchesOf } from '../shipping/wants.ts';
import { sum } from '../sum.ts';

/** Runs a call's handler in the shard of a subscription, or in each. */
export type InShards = <Name extends CallName>(
  name: Name,
  input: CheckedInput<Name>,
  caller: Caller,
  subscription?: string,
) => Promise<Promise<Output<Name>>[]>;

interface Parts extends Omit<GatheringParts, 'subscriptions'> {
  inShards: InShards;
  steward: () => Promise<string>;
  /** Whether a notifier that is not started in shards keeps some of a subscription's matches. */
  isPulledAtSteward: (subscription: string) => boolean;
}

/** The first answer. Without one, the error that says the most. */
async function found<Answer>(asked: Promise<Answer>[]): Promise<Answer> {
  const results = await Promise.allSettled(asked);
  const answer = results.find((each) => each.status === 'fulfilled');
  if (answer) return answer.value;
  const errors = (results as PromiseRejectedResult[]).map(({ reason }) => reason as Error);
  throw errors.find((error) => !(error instanceof NotFoundError)) ?? errors[0]!;
}

export function shardedCalls({
  everywhere,
  at,
  nodes,
  inShards,
  steward,
  isPulledAtSteward,
}: Parts): Partial<CallHandlers> {
  const inShard = async <Name extends 'subscriptions.matches' | 'subscriptions.pull' | 'subscriptions.ack'>(
    name: Name,
    input: CheckedInput<Name> & { id: string },
    caller: Caller,
  ): Promise<Output<Name>> => (await inShards(name, input, caller, input.id))[0]!;
  const unlessNotKept = (error: unknown): undefined => {
    if (error instanceof ConflictError) return undefined;
    throw error;
  };
  /** What waits for a client in memory is at its node, and a link's queue is at the steward. */
  const wherever =
    <Name extends CallName>(name: Name) =>
    async (input: CheckedInput<Name>, caller: Caller): Promise<Output<Name>> =>
      found([...(await inShards(name, input, caller)), ...nodes().map((node) => at(node, name, input, caller))]);

  return {
    async 'queues.list'(input, caller) {
      const [parts, kept] = await Promise.all([
        everywhere('queues.list', input, caller),
        inShards('queues.list', input, caller).then((each) => Promise.all(each)),
      ]);
      return [...kept.flat(), ...parts.flatMap(({ result }) => result)];
    },
    'queues.browse': wherever('queues.browse'),
    'queues.resend': wherever('queues.resend'),
    'queues.purge': wherever('queues.purge'),
    'subscriptions.matches': (input, caller) => inShard('subscriptions.matches', input, caller),

    async 'subscriptions.pull'(input, caller) {
      if (!isPulledAtSteward(input.id)) return inShard('subscriptions.pull', input, caller);
      const ready = await inShard('subscriptions.pull', { ...input, wait: 0 }, caller).catch(unlessNotKept);
      return ready?.matches.length ? ready : at(await steward(), 'subscriptions.pull', input, caller);
    },

    async 'subscriptions.ack'(input, caller) {
      const own = inShard('subscriptions.ack', input, caller);
      if (!isPulledAtSteward(input.id)) return own;
      const both = await Promise.all([
        own.catch(unlessNotKept),
        steward().then((node) => at(node, 'subscriptions.ack', input, caller)),
      ]);
      return { acknowledged: sum(both.map((each) => each?.acknowledged ?? 0)) };
    },
  };
}

/** A node gets a subscription's matches while somebody listens there. Those that they have missed are in its shard. */
export function streamFromAnywhere(
  own: StreamHandlers,
  inShards: InShards,
  want: (topic: string) => Disposable,
): StreamHandlers['subscriptions.stream'] {
  return ({ id, after }, watcher, caller) => {
    let early: Match[] | undefined = after === undefined ? undefined : [];
    // The shard's node may be ahead of this one.
    const told = new Set<string>();
    const item = (match: Match): unknown => early?.push(match) ?? (told.delete(match.id) || watcher.item(match));
    const listening = own['subscriptions.stream']({ id }, { item, end: (reason) => watcher.end(reason) }, caller);
    const wanting = want(matchesOf(id));
    const catchUp = async (): Promise<void> => {
      const [answer] = await inShards('subscriptions.matches', { id, limit: Number.MAX_SAFE_INTEGER }, caller, id);
      const { matches } = await answer!;
      for (const { id: known } of matches) told.add(known);
      // An id that is no longer there is older than all that are, so all of them were missed.
      for (const match of matches.slice(matches.findIndex((each) => each.id === after) + 1)) watcher.item(match);
      const waiting = early!;
      early = undefined;
      waiting.forEach(item);
    };
    if (early) catchUp().catch((error: unknown) => watcher.end(error as TocsinError));
    return disposable(() => (listening.dispose(), wanting.dispose()));
  };
}
