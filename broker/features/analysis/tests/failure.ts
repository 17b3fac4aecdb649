/** Puts a test's differences into words, with the engine's own reasons. */
import { plural, quote, stringifyJson, type TriedMatch, type WhyStep } from '../../../../sdk/internal.ts';
import type { TestFailure } from '../api/index.ts';
import { mismatchesOf, valueOfBody, type Difference, type Wanted } from './compare.ts';
import type { Expected } from './format.ts';
import { play, type Stage } from './play.ts';
import type { Timeline } from './timeline.ts';

const MOST_REASONS = 12;

/** A match as a test would expect it, with all that it has. */
export function expectationOf(
  { time, key, cleared, fields, actions }: TriedMatch,
  timeline: Pick<Timeline, 'say'>,
): Expected {
  return {
    at: timeline.say(Date.parse(time)),
    ...(key !== null && { key }),
    ...(cleared && { cleared }),
    ...(Object.keys(fields).length && { fields }),
    ...(actions?.length && {
      actions: actions.map(({ body, ...rest }) => ({
        ...rest,
        body: /^\s*[[{]/.test(body) ? valueOfBody(body) : body,
      })),
    }),
  };
}

/** JSON is YAML too, so it can be pasted into the test. */
const show = (expected: Expected): string =>
  `{ ${Object.entries(expected)
    .map(([name, value]) => `${name}: ${name === 'at' ? expected.at : stringifyJson(value)}`)
    .join(', ')} }`;

function showGot(got: TriedMatch, wanted: Wanted | undefined, timeline: Timeline): string {
  const ids = got.events.map(({ id }) => id);
  const asked = {
    key: got.key,
    cleared: !!got.cleared,
    topic: got.topic,
    events: Array.isArray(wanted?.events) ? ids : ids.length,
    actions: [],
  };
  const also = Object.entries(asked).filter(([name]) => wanted && name in wanted);
  const own = expectationOf(got, timeline);
  return show({ ...own, ...Object.fromEntries(also.filter(([name]) => !(name in own))) });
}

/** Plays the timeline again, and hears what the engine says that bears on each difference. */
export function* explain(
  differences: Difference[],
  wanted: Wanted[],
  got: TriedMatch[],
  stage: Stage,
  timeline: Timeline,
): Generator<void, Omit<TestFailure, 'line' | 'column'>[]> {
  const reasons = differences.map(() => ({ lines: [] as string[], dropped: 0 }));
  let previous = '';
  function hear(id: string, { node, label, key, time, text, outcome }: WhyStep, subscription: string): void {
    if (outcome === 'passed' || (node === null && stage.sources.length > 1)) return;
    // What is said of an occurrence is said of each of its events, and once is enough.
    const said = `${subscription} ${node} ${key} ${time} ${text.replace(/^with event.*?, (?=it )/, '')}`;
    if (text.startsWith('with event') && said === previous) return;
    previous = said;
    const place = [
      stage.sources.length > 1 && `in ${subscription}`,
      node !== null && `at ${label} (${node})`,
      key !== null && `for ${quote(key)}`,
    ];
    const line = `${timeline.say(Date.parse(time))} ${[id, ...place].filter(Boolean).join(' ')}: ${text.replace(/match backtest-\S+/, 'a match')}`;
    for (const [index, difference] of differences.entries()) {
      const [want, came] = [wanted[difference.wanted ?? -1], got[difference.got ?? -1]];
      const keys = [want && (want.key === undefined ? key : String(want.key)), came?.key, null];
      const latest = Math.max(want ? (want.time ?? Infinity) : -Infinity, came ? Date.parse(came.time) : -Infinity);
      const isAbout = want ? keys.includes(key) : came!.events.some((each) => each.id === id);
      // Of too many, those just before the match are kept.
      const own = reasons[index]!;
      if (!isAbout || (own.lines.length === MOST_REASONS && Date.parse(time) > latest)) continue;
      if (own.lines.push(line) > MOST_REASONS) own.dropped += own.lines.splice(0, 1).length;
    }
  }
  yield* play(stage, timeline, {
    wanted: () => true,
    onStep: (event, step, subscription) => hear(event.ownId, step, subscription),
    onPlaces: () => undefined,
  });
  return differences.map((difference, index) => {
    const [want, came] = [wanted[difference.wanted ?? -1], got[difference.got ?? -1]];
    const { time: _time, ...written } = want ?? {};
    const { lines, dropped } = reasons[index]!;
    const message = !came
      ? 'This match did not come.'
      : want
        ? `This match differs in ${mismatchesOf(want, came).join(', ') || 'its place in the order'}.`
        : 'A match came that the test does not list.';
    return {
      message,
      expected: want && show(written),
      got: came && showGot(came, want, timeline),
      why: [...(dropped ? [`(${plural(dropped, 'earlier step')})`] : []), ...lines],
    };
  });
}
