import { expect, test } from 'vitest';
import { printShorthand, printXml } from '../../engine/language/index.ts';
import { testBroker } from '../../test/support/broker.ts';
import { patternLike, patternOn } from './infer.ts';

const usualTemps = Array.from({ length: 40 }, (_, n) => [
  'temp',
  { machine: `m${n % 4}`, unit: 'C', value: 60 + (n % 10) },
]);
const failure = ['auth/failed', { ip: '192.0.2.7', user: 'root' }];
const login = (result) => ['login', { userName: 'user-1', result }];
const late = (minute) => ['log', { host: 'web', time: `2026-01-04T10:0${minute}:00Z` }];

/** What it is like, the events that are usual, the examples, and the pattern. */
const CASES = [
  ['one high value', usualTemps, [['temp', { machine: 'm1', unit: 'C', value: 93.4 }]], 'temp [when value >= 93]'],
  ['an ordinary event', usualTemps, [usualTemps[5]], 'temp'],
  [
    'low values of one machine',
    usualTemps,
    [12.5, 3].map((value) => ['temp', { machine: 'm1', unit: 'C', value }]),
    '[by machine] repeat(temp [when value <= 13]) [times 2] [within 30s]',
  ],
  [
    'a repeat and then another topic',
    [],
    [failure, failure, ['auth/accepted', { ip: '192.0.2.7', user: 'admin' }]],
    '[by ip] (repeat(auth/failed) [times 2] [within 1m]; auth/accepted) [within 1m]',
  ],
  [
    'states on one topic',
    [],
    [login('denied'), login('ok')],
    "[by userName] (login [when result = 'denied']; login [when result = 'ok']) [within 30s]",
  ],
  [
    'a key under two names',
    [],
    [
      ['placed', { number: 7, amount: 5 }],
      ['paid', { reference: 7, amount: 5 }],
    ],
    '[by number] (placed; paid [by reference]) [within 30s]',
  ],
  [
    'events that take turns',
    [],
    Array.from({ length: 8 }, (_, n) => [n % 2 ? 'b' : 'a', n]),
    '(repeat(a) [times 4] [within 2m] & repeat(b) [times 4] [within 2m]) [within 2m]',
  ],
  ['a log that comes late', [], [late(1), late(4)], '[by host] [clock event] repeat(log) [times 2] [within 5m]'],
];

test('a pattern like some events is a sensible one, and those events match it', async () => {
  const { api, publish, clock } = await testBroker();
  for (const [what, usual, examples, shorthand] of CASES) {
    for (const [topic, data] of usual) await publish(topic, data);
    const { newest: after } = await api.call('events.list', {});
    for (const [topic, data] of examples) await publish(topic, data).then(() => clock.advance(10_000));
    const listed = (await api.call('events.list', { after })).events;
    const events = await Promise.all(listed.map(({ sequence }) => api.call('events.get', { sequence })));
    const known = await api.call('fields.list', { topics: events.map(({ topic }) => topic) });
    const root = patternLike(events.toReversed(), new Map(known.map(({ topic, fields }) => [topic, fields])));
    const text = printXml(root);
    const { id, matches } = await api.call('backtests.run', { text });
    const [{ places }] = (await api.call('backtests.step', { id, step: matches.at(-1).step })).matches;
    expect(
      places.map(({ event }) => event.id),
      what,
    ).toEqual(events.map((event) => event.id));
    expect(printShorthand(root), what).toBe(shorthand);
  }
});

test('a first pattern on a file watches its measure, or else its rarest kind', () => {
  const field = (name, values, more = {}) => ({
    name,
    type: 'text',
    count: 100,
    distinct: values.length,
    values: values.map((value) => ({ value })),
    ...more,
  });
  const spread = { min: 0.1, median: 0.52, high: 0.587, max: 0.9 };
  const [host, status] = [field('host', ['a', 'b']), field('status', ['ok', "can't"])];
  expect(printShorthand(patternOn('t', [status, host, field('load', [], { type: 'number', spread })]))).toBe(
    '[by host] state(t) [when load >= 0.58]',
  );
  expect(printShorthand(patternOn('t', [host, status]))).toBe("[by host] t [when status = 'can''t']");
  expect(printShorthand(patternOn('t', []))).toBe('t');
});
