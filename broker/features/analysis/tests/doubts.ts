/** A test that expects no match also passes when a slip keeps its events from being tried. These tell of that. */
import { plural, topicMatches, type Subscription } from '../../../../sdk/internal.ts';
import { play, type Played, type Stage } from './play.ts';
import type { Timeline } from './timeline.ts';

/** The filters of the topics that some subscriptions read, but for those that one of them publishes on. */
export function inputsOf(subscriptions: readonly Subscription[]): string[] {
  const made = new Set(subscriptions.flatMap(({ notify }) => notify.map(({ topic }) => topic)));
  const read = subscriptions.flatMap(({ nodes }) => nodes.flatMap((node) => (node.kind === 'event' ? node.topic : [])));
  return [...new Set(read)].filter((filter) => !made.has(filter));
}

/** @param hasUntil The test says itself when the clock stops. */
export function* doubtsAbout(
  { backtest, matches, withoutKey, nextDeadline }: Played,
  stage: Stage,
  timeline: Timeline,
  hasUntil: boolean,
): Generator<void, string[]> {
  if (matches.length) return [];
  const { start, arrivals, end } = timeline;
  const inputs = inputsOf(backtest.subscriptions);
  const unfed = inputs.filter((filter) => !arrivals.some(({ init }) => topicMatches(filter, init.topic)));
  const doubts = unfed
    .filter((filter) => filter.startsWith('matches/'))
    .map((filter) => `Nothing publishes on ${filter}. Name the subscription that does in with.`);
  if (!doubts.length && arrivals.length && unfed.length === inputs.length)
    doubts.push(`None of its events is on a topic that the subscription reads: ${inputs.join(', ')}.`);
  if (withoutKey) doubts.push(`${plural(withoutKey, 'event')} had no key, and so did not count.`);
  if (!hasUntil && nextDeadline < Infinity) {
    const [next] = (yield* play(stage, { start, arrivals, end: nextDeadline })).matches;
    if (next)
      doubts.push(
        `The clock stops at ${timeline.say(end)}, and a match would come at ${timeline.say(nextDeadline)}. Say when it stops with until.`,
      );
  }
  return doubts;
}
