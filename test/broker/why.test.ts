import { expect, test } from 'vitest';
import { testBroker } from '../support/broker.ts';

/** Each step is a topic with its data, or milliseconds to let pass. Events get the ids e1, e2 and so on. */
async function story(text, steps, options = {}) {
  const started = await testBroker(options);
  await started.put('s', text);
  let count = 0;
  for (const step of steps) {
    if (typeof step === 'number') started.clock.advance(step);
    else await started.publish([step].flat()[0], { id: `e${++count}`, ...[step].flat()[1] });
  }
  const why = (event) => started.api.call('subscriptions.why', { id: 's', event });
  return { ...started, why, told: async (event) => (await why(event)).steps.map(({ text }) => text).join(' / ') };
}

test.each([
  ['A [when price > 50]', [['A', { price: 48 }]], 'e1', 'price was 48, not > 50'],
  [
    'A [when bit(word, 1)]',
    [['A', { word: '6' }]],
    'e1',
    "word was the text '6', which number(word) would read as a number",
  ],
  ['A [when v * 2 > 1]', [['A', { v: '6' }]], 'e1', "v was the text '6', which number(v) would read as a number"],
  [
    'window(A) [over 1m] [when sum(v) > 1]',
    [['A', { v: '6' }]],
    'e1',
    "v was the text '6', which number(v) would read as a number",
  ],
  ['A [when price > 50]', [['A', { price: '51' }]], 'e1', "price was '51', not > 50, as they are of unlike types"],
  [
    'A [when temprature > 50]',
    [['A', { temperature: 60 }]],
    'e1',
    'the field `temprature` is missing; this topic has `temperature`',
  ],
  [
    "A [when s IN ('a', 'b') OR contains(s, 'x')]",
    [['A', { s: 'c' }]],
    'e1',
    "s was 'c', so `s IN ('a', 'b')` is false, and s was 'c', so `contains(s, 'x')` is not true",
  ],
  ['A | B', ['C'], 'e1', 'its topic is C, and this subscription reads A and B'],
  ['[by user] A', [['A', { usr: 1 }]], 'e1', 'it has no key: the field `user` is missing; this topic has `usr`'],
  ['(A; auth/accepted) [within 10m]', ['A', 600_000], 'e1', 'it waited 10m for auth/accepted, then expired'],
  ['(A; B) [within 1s]', ['A', 1000, 'B'], 'e2', 'no A was waiting to go with it; earlier, event e1 had expired'],
  ['(A; B) [within 1m]', ['A', 'B', 'B'], 'e3', 'earlier, events e1 and e2 had been used up by match'],
  ['(A; B) [within 1m]', ['A', 'B'], 'e1', 'and was used up by it'],
  ['(A; !C; B) [within 1m]', ['A', 'C', 'B'], 'e1', 'it was cancelled by event e2'],
  ['(A; !C) [within 1m]', ['A', 'C'], 'e2', 'it cancelled event e1'],
  [
    '(A; B) [within 1m] [when B.v > A.v]',
    [
      ['A', { v: 9 }],
      ['B', { v: 5 }],
    ],
    'e2',
    'with event e1, it failed the guard: B.v was 5, not > A.v (9)',
  ],
  [
    '(A; B [when v = A.v]) [within 1m]',
    [
      ['A', { v: 9 }],
      ['B', { v: 5 }],
    ],
    'e2',
    'with event e1, v was 5, not A.v (9)',
  ],
  ['(A; B) [context recent]', ['A', 'A'], 'e1', 'the newer event e2 took its place'],
  ['repeat(A) [times 3] [within 1s]', ['A', 'A', 1000], 'e1', 'only 2 of 3 came within 1s'],
  [
    'state(A) [when v > 90] [for 5s]',
    [
      ['A', { v: 95 }],
      ['A', { v: 80 }],
    ],
    'e1',
    'it did not last 5s: at event e2, v was 80, not > 90',
  ],
  [
    'window(A) [over 1m] [when avg(A.v) > 5]',
    [
      ['A', { v: 1 }],
      ['A', { v: 8 }],
    ],
    'e2',
    'avg(A.v) was 4.5, not > 5',
  ],
  ['A ==> Notify { limit [once-per 1h] }', ['A', 'A'], 'e2', 'held back by the limit of once per 1h'],
  ['A ==> Notify [when v > 1]', [['A', { v: 0 }]], 'e1', 'but not for the <notify> on matches/s: v was 0, not > 1'],
  [
    '[clock event] [lateness 0s] A',
    [
      ['A', { time: 100 }],
      ['A', { time: 90 }],
    ],
    'e2',
    'it came 10s too late',
  ],
  ['[clock event] [lateness 1m] A', [['A', { time: 100 }]], 'e1', 'it waits for the event clock'],
])('%s', async (text, steps, event, words) => {
  expect(await (await story(text, steps)).told(event)).toContain(words);
});

test('a match names its places, and the replay names the same match', async () => {
  const { why, matches } = await story('(repeat(A [as miss]) [times 2] [within 1m]; B [as hit]) [within 1m]', [
    'A',
    'A',
    'B',
  ]);
  const [{ id }] = await matches('s');
  expect((await why(id)).places.map(({ node, aliases, event }) => `${node} ${aliases[0]} ${event.id}`)).toEqual([
    '1.1.1 miss e1',
    '1.1.1 miss e2',
    '1.2 hit e3',
  ]);
  expect(await why('e1')).toMatchObject({
    caveat: undefined,
    steps: expect.arrayContaining([expect.objectContaining({ outcome: 'matched', match: id })]),
  });
});

test("another subscription's match is explained like any event", async () => {
  const { put, publish, why, matches } = await story('matches/up', []);
  await put('up', 'A');
  await publish('A');
  const [[up], [down]] = [await matches('up'), await matches('s')];
  expect((await why(up.id)).steps.at(-1).match).toBe(down.id);
});

test.each([
  ['limits', 'p9', 'max', 'the lookup table "limits" has no row "p9"'],
  ['limits', 'p2', 'max', 'the lookup table "limits" has nothing under "max" for "p2"'],
  ['limits', 'p1', 'min', 'the lookup table "limits" has no column "min"'],
  ['limit', 'p1', 'max', 'there is no lookup table "limit"'],
])('a lookup in %s of %s and %s says what it did not find', async (table, device, column, text) => {
  const { api, publish, told } = await story(`A [when v > lookup('${table}', device, '${column}')]`, []);
  await api.call('tables.import', { name: 'limits', text: 'device,max\np1,90\np2,' });
  await publish('A', { id: 'e1', v: 1, device });
  expect(await told('e1')).toBe(text);
});
