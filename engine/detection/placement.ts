import { expressionsOf, readsTables, type Subscription } from '../contracts/index.ts';
import type { CompiledPattern } from './compile.ts';

/** Whether any of its conditions, keys and fields reads a lookup table. Only the broker has those. */
export function usesTables(subscription: Subscription): boolean {
  return expressionsOf(subscription).some(([, expressions]) => expressions.some(readsTables));
}

/** Why a subscription that says `at="publisher"` cannot run there. */
export function placementFault(subscription: Subscription, { operators }: CompiledPattern): string | undefined {
  if (subscription.at !== 'publisher') return undefined;
  if (usesTables(subscription)) return 'A publisher has no lookup tables. Remove at, or the lookup.';
  if (operators.some(({ rule }) => rule.startKeys?.length))
    return 'This pattern counts from the start, with no events, which a publisher that is down could never tell. Remove at.';
  return undefined;
}
