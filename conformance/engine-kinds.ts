/** Filters, detectors and operators are held to the built-in ones, or to themselves, over the same made-up events. */
import assert from 'node:assert/strict';
import { CONTEXTS, printShorthand, type AttributeSpec, type Element, type TagSpec } from '../sdk/internal.ts';
import { seeded } from './seeded.ts';
import type { Trial } from './trial.ts';

const EVENTS = 300;

async function publishSome(trial: Trial, between: (count: number) => Promise<unknown>): Promise<void> {
  const random = seeded(1);
  for (let count = 0; count < EVENTS; count++) {
    trial.clock.advance(random(4) * 500);
    const value = [null, 'x', '3', random(100), random(100), random(10), random(10)][random(7)];
    await trial.publish('ABC'[random(3)]!, { id: `e${count}`, k: random(3), value, n: random(10) });
    await between(count);
  }
  trial.clock.advance(3_600_000);
}

/** Runs each pattern twice, with the two prefixes, and requires the same matches. */
async function compare(
  trial: Trial,
  patterns: string[],
  prefixes: [string, string],
  between: (count: number) => Promise<unknown>,
): Promise<void> {
  const { api } = trial;
  const idsOf = (index: number): string[] => prefixes.map((_, side) => `s${index}-${side}`);
  for (const [index, pattern] of patterns.entries()) {
    for (const [side, id] of idsOf(index).entries())
      await api.call('subscriptions.put', { id, text: `${prefixes[side]} ${pattern}` });
  }
  await publishSome(trial, between);
  for (const [index, pattern] of patterns.entries()) {
    const [expected, actual] = await Promise.all(
      idsOf(index).map(async (id) => {
        const { reason } = await api.call('subscriptions.get', { id });
        assert.equal(reason, undefined, `${pattern} was suspended: ${reason}`);
        const { matches } = await api.call('subscriptions.matches', { id, limit: 1000 });
        return matches.map(({ time, key, events }) => `${time} ${key} ${events.map((event) => event.id).join()}`);
      }),
    );
    assert.deepEqual(actual, expected, `The matches of ${pattern} are wrong.`);
  }
}

export function checkFilter(trial: Trial): Promise<void> {
  const tests = [
    'value = 3',
    "value = '3'",
    'value > 5',
    'NOT (value <= 5)',
    'value <> 3',
    'value IS NULL',
    "value IN (1, 'x')",
    'n BETWEEN 2 AND 6',
    'abs(n - 5) < k',
  ];
  const conditions = tests.flatMap((test, i) => [
    test,
    `${test} AND ${tests.at(i - 2)}`,
    `(${test} OR ${tests.at(i - 3)}) AND k < 2`,
  ]);
  // Pausing takes a condition out of the index, and resuming puts it back.
  async function comeAndGo(count: number): Promise<void> {
    const call = count % 20 < 10 ? 'subscriptions.pause' : 'subscriptions.resume';
    for (const side of count % 10 ? [] : [0, 1])
      await trial.api.call(call, { id: `s${Math.floor(count / 20)}-${side}` });
  }
  return compare(
    trial,
    conditions.map((condition) => `+ [when ${condition}]`),
    ['[filter predicate]', `[filter ${trial.id}]`],
    comeAndGo,
  );
}

export function checkDetector(trial: Trial): Promise<void> {
  const shapes = [
    'A; B',
    'A; A; B',
    'A & B & C',
    'A; !C; B [when n > A.n]',
    '!C; A; B',
    'A; B; !C',
    '(A | B); repeat(C) [times 2] [within 5s]',
    'silence(A) [for 3s] & B',
  ];
  const patterns = CONTEXTS.flatMap((context) =>
    shapes.map((shape) => `[by k] (${shape}) [within 8s] [context ${context}]`),
  );
  // The one that is not pinned moves to the new detector and back, with all that waits in it.
  const swap = async (count: number): Promise<unknown> =>
    count % 25 === 0 &&
    trial.api.call('services.activate', { kind: 'detector', id: count % 100 === 50 ? 'tree' : trial.id });
  return compare(trial, patterns, ['[detector tree]', ''], swap);
}

export function sampleOf({ name, attributes, children, oneOf }: TagSpec): Element {
  const needed = attributes.filter((each) => each.required || each.name === oneOf?.[0]);
  const valueOf = (spec: AttributeSpec): [string, string] => [
    spec.name,
    spec.example ?? assert.fail(`The required attribute ${spec.name} needs an example.`),
  ];
  const events = Array.from({ length: children?.min ?? 0 }, (_, i) => ({
    tag: 'event',
    attributes: { topic: 'ABC'[i % 3]! },
    children: [],
  }));
  return { tag: name, attributes: Object.fromEntries(needed.map(valueOf)), children: events };
}

/** One of two runs is saved and loaded anew now and then, as at a restart. A rule that keeps anything elsewhere then differs. */
export function checkOperator(trial: Trial): Promise<void> {
  const { api, factory } = trial;
  const lines = (factory.manifest.tags ?? []).map((tag) =>
    printShorthand({ tag: 'subscription', attributes: { by: 'k' }, children: [sampleOf(tag)] }),
  );
  async function reload(count: number): Promise<void> {
    for (const [index, line] of count % 7 ? [] : lines.entries()) {
      // An edit that compiles to another pattern, and so to a new rule, but keeps all that waits.
      await api.call('subscriptions.put', { id: `s${index}-1`, text: `[detector automaton] ${line} [as a${count}]` });
    }
  }
  return compare(trial, lines, ['[detector tree]', '[detector automaton]'], reload);
}
