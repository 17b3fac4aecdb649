import { createCipheriv } from 'node:crypto';
import { DatabaseSync } from '@photostructure/sqlite';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { BlockStore } from '../../broker/kernel/blocks/block-store.ts';
import { ruleFor, shortestAge } from '../../broker/kernel/blocks/retention.ts';
import { LOG_TABLES } from '../../broker/kernel/blocks/tables.ts';
import { EventPacker, eventsIn } from '../../broker/kernel/log/event-blocks.ts';
import { TocsinEvent, topicMatches } from '../../sdk/internal.ts';

const origin = { idPrefix: 'e' };
const DAY = 86_400_000;

/** The SQLite thread's side of the log, on a database in memory. */
function openLog(maxBytes = 2 ** 30, free = 2 ** 40) {
  const database = new DatabaseSync(':memory:');
  database.exec(LOG_TABLES);
  const statements = new Map();
  const all = (sql, ...values) =>
    (statements.get(sql) ?? statements.set(sql, database.prepare(sql)).get(sql)).all(...values);
  const open = () => new BlockStore({ run: all, all }, () => free);
  let store = open();
  const commit = (...writes) => (writes.forEach((write) => store.write(write)), store.finish());
  const retain = (...rules) => commit(['retain', { usual: { topic: '', maxAge: 7 * DAY, maxBytes }, rules }]);
  retain();
  return {
    ...{ store, commit, retain, all },
    restart: () => void (store = open()),
    add(events, needed = null) {
      const packer = new EventPacker(() => true);
      for (const event of events) packer.add(event, false);
      commit(['events', packer.finish(), needed]);
    },
    fill(events) {
      const packer = new EventPacker(() => true);
      for (const event of events) packer.add(event, false);
      commit(['fill', packer.finish()]);
    },
    read(range, maxCount = 1000, now = 0) {
      const events = [];
      for (let page; (page = store.query(['page', range, maxCount, now]));) {
        events.push(...eventsIn(page.block, origin));
        if (page.next === undefined) return events;
        range = { ...range, [range.newestFirst ? 'before' : 'after']: page.next };
      }
    },
  };
}

const TOPICS = ['a', 'a/b', 'a/b/c', 'a-b', 'b/b', '$x/b', 'a/\u{1F600}', 'a/\uFFFD', '부'];
const FILTERS = ['#', 'a/#', '+/b', 'a/+', '$x/#', ...TOPICS];

test('any range gives back, whole and in order, just the events that fit, wherever they lie', () => {
  const text = fc.oneof(fc.string({ maxLength: 8 }), fc.constantFrom('__proto__', '부', '\ud800'));
  const headers = fc.oneof(
    fc.constantFrom(undefined, { shared: 'yes' }),
    fc.dictionary(fc.constantFrom('a', '', '부'), fc.oneof(text, fc.nat()), { minKeys: 1 }),
  );
  const maybe = (arbitrary) => fc.option(arbitrary, { nil: undefined, freq: 2 });
  const inits = fc.record({
    ...{ size: fc.nat(400), topic: fc.constantFrom(...TOPICS), headers, id: maybe(text), time: maybe(fc.nat(100)) },
    ...{ qos: fc.constantFrom(0, 1), priority: maybe(fc.nat(9)), expires: maybe(fc.nat()), retained: fc.boolean() },
  });
  const commits = fc.array(fc.tuple(fc.array(inits, { minLength: 1, maxLength: 20 }), fc.boolean()), {
    minLength: 1,
    maxLength: 8,
  });
  const bound = maybe(fc.nat(100));
  const ranges = fc.record({
    ...{ topics: maybe(fc.subarray(FILTERS, { minLength: 1, maxLength: 2 })), after: bound, before: bound },
    ...{ from: bound, to: bound, newestFirst: fc.boolean(), byArrival: fc.boolean() },
  });
  fc.assert(
    fc.property(
      commits,
      fc.array(fc.tuple(ranges, fc.integer({ min: 1, max: 30 })), { minLength: 5 }),
      (list, asked) => {
        const log = openLog();
        const all = [];
        for (const [some, seals] of list) {
          const events = some.map(({ size, ...init }, at) => {
            const n = all.length + at + 1;
            return new TocsinEvent({ ...init, body: new Uint8Array(size).fill(n) }, n, n, 's', origin);
          });
          log.add(events);
          all.push(...events);
          if (seals) log.commit(['upkeep', DAY, null]);
        }
        for (const [range, maxCount] of [[{}, 1000], ...asked]) {
          const { topics, after = 0, before = Infinity, from = 0, to = Infinity } = range;
          const fitting = all.filter(({ topic, sequence, arrival, time }) => {
            const at = range.byArrival ? arrival : time;
            const isOn = topics?.some((filter) => topicMatches(filter, topic)) ?? true;
            return isOn && sequence > after && sequence < before && at >= from && at < to;
          });
          const whole = (event) => ({ ...event.toInit(), sequence: event.sequence, arrival: event.arrival });
          expect(log.read(range, maxCount).map(whole)).toEqual(
            (range.newestFirst ? fitting.reverse() : fitting).map(whole),
          );
        }
      },
    ),
    { numRuns: 40 },
  );
});

/** Made-up traffic that does not compress, with one event of `plant/door` in each commit. */
function flood(log, topicOf, commits = 40, needed = null) {
  const noise = createCipheriv('aes-128-ctr', Buffer.alloc(16), Buffer.alloc(16));
  let n = 0;
  const event = (topic) => new TocsinEvent({ topic, body: noise.update(new Uint8Array(100)) }, ++n, n, 's', origin);
  for (let commit = 0; commit < commits; commit++)
    log.add([event('plant/door'), ...Array.from({ length: 2000 }, () => event(topicOf(n)))], needed);
  log.commit(['upkeep', DAY, needed]);
}

test.each([
  ['one topic', () => 'plant/vibration'],
  ['many topics beside it', (n) => `plant/${n % 300}`],
  ['a new topic for each event', (n) => `orders/${n}`],
])('at the bound a flood on %s gives way, and a rare topic keeps all', (_, topicOf) => {
  const log = openLog(2 ** 20);
  flood(log, topicOf);
  const [{ bytes, count }] = log.store.query(['usage']);
  expect([bytes <= 2 ** 20, count > 3000]).toEqual([true, true]);
  expect(log.read({ topics: ['plant/door'] })).toHaveLength(40);
  expect(log.store.query(['gaps', ['plant/door']])[0].last).toBe(0);
  const [{ last }] = log.store.query(['gaps', ['#']]);
  expect(log.read({ after: last })).toHaveLength(40 * 2001 - last);
  expect(log.all('SELECT count(*) AS n FROM log_gaps')[0].n).toBeLessThan(56_000);
});

test('at the bound each topic keeps its newest events, however its rate changes, and the room stays in use', () => {
  const ROOM = 2 ** 17;
  const rates = fc.array(fc.constantFrom(0, 1, 4, 16, 64), { minLength: 4, maxLength: 4 });
  const phases = fc.array(fc.tuple(rates, fc.integer({ min: 1, max: 12 }), fc.boolean()), { maxLength: 6 });
  fc.assert(
    fc.property(phases, (list) => {
      const log = openLog(ROOM);
      const noise = createCipheriv('aes-128-ctr', Buffer.alloc(16), Buffer.alloc(16));
      const sent = new Map(['a', 'b', 'plant/1', 'plant/2'].map((topic) => [topic, []]));
      let n = 0;
      const event = (topic) => {
        sent.get(topic).push(++n);
        return new TocsinEvent({ topic, body: noise.update(new Uint8Array(500)) }, n, n, 's', origin);
      };
      for (const [perCommit, commits, restarts] of list) {
        if (restarts) log.restart();
        for (let commit = 0; commit < commits; commit++) {
          log.add(
            [...sent.keys()].flatMap((topic, at) => Array.from({ length: perCommit[at] + 1 }, () => event(topic))),
          );
          log.commit(['upkeep', DAY, null]);
        }
      }
      for (const [topic, all] of sent) {
        const kept = log.read({ topics: [topic] }).map(({ sequence }) => sequence);
        const lost = all.slice(0, all.length - kept.length);
        expect(kept).toEqual(all.slice(lost.length));
        expect(log.store.query(['gaps', [topic]])[0].last).toBeGreaterThanOrEqual(lost.at(-1) ?? 0);
      }
      const [{ bytes, count }] = log.store.query(['usage']);
      expect(bytes).toBeLessThanOrEqual(ROOM);
      if (count < n) expect(bytes).toBeGreaterThan(0.85 * ROOM);
    }),
    { numRuns: 40 },
  );
});

test('a small disk lowers the bound, and nothing that a recovery needs is trimmed', () => {
  const [small, pinned] = [openLog(2 ** 30, 1.5 * 2 ** 20), openLog(2 ** 18)];
  flood(small, () => 'a', 20);
  expect(small.store.query(['usage'])[0].bytes).toBeLessThan(2 ** 20);
  flood(pinned, () => 'a', 10, 5000);
  expect(pinned.read({ after: 4999 })).toHaveLength(10 * 2001 - 4999);
  expect(pinned.read({ before: 5000 }).length).toBeLessThan(4000);
});

test('a new rule, and an erasure, hold for what is there already', () => {
  const log = openLog();
  flood(log, (n) => `plant/${n % 3}`, 2);
  log.retain({ topic: 'plant/0', maxAge: 30 * DAY, maxBytes: 2 ** 30 });
  log.commit(['erase', 'plant/1', 4002]);
  const topicsAt = (now) => {
    for (let round = 0; round < 3; round++) log.commit(['upkeep', now, null]);
    return [...new Set(log.read({ includesAged: true }).map(({ topic }) => topic))].sort();
  };
  expect(topicsAt(DAY)).toEqual(['plant/0', 'plant/2', 'plant/door']);
  expect(log.store.query(['usage']).map(({ count }) => count)).toEqual([1336, 1332]);
  expect(topicsAt(8 * DAY)).toEqual(['plant/0']);
  expect(topicsAt(31 * DAY)).toEqual([]);
});

test('the narrowest rule decides, and of those that only cross, the longest', () => {
  const rules = Object.entries({ 'a/#': 30, 'a/b': 1, '+/c': 40 }).map(([topic, maxAge]) => ({ topic, maxAge }));
  const retention = { usual: { topic: '', maxAge: 7 }, rules };
  expect(['a/x', 'a/b', 'a/c', 'x'].map((topic) => ruleFor(retention, topic).maxAge)).toEqual([30, 1, 40, 7]);
  expect([['a/#'], ['a/x/#'], ['+/x']].map((filters) => shortestAge(retention, filters))).toEqual([1, 30, 7]);
});

test('events that are filled in later are read in their places, and once', () => {
  const some = fc.uniqueArray(fc.integer({ min: 1, max: 60 }), { minLength: 1, maxLength: 30 });
  const sorted = (numbers) => [...new Set<number>(numbers)].sort((a, b) => a - b);
  const eventOf = (n) => new TocsinEvent({ topic: TOPICS[n % 3], body: new Uint8Array(40) }, n, 1, 'test', origin);
  fc.assert(
    fc.property(some, fc.array(some, { maxLength: 4 }), fc.integer({ min: 1, max: 9 }), (own, fills, size) => {
      const log = openLog();
      for (const n of sorted(own)) {
        log.add([eventOf(n)]);
        // An erasure seals the tail.
        if (n % size === 0) log.commit(['erase', 'other', n]);
      }
      for (const fill of fills) log.fill(sorted(fill).map(eventOf));
      log.add([eventOf(61)]);
      const all = sorted([...own, ...fills.flat(), 61]);
      const read = (range) => log.read(range, size).map(({ sequence }) => sequence);
      expect(read({})).toEqual(all);
      expect(read({ newestFirst: true })).toEqual(all.toReversed());
      expect(log.store.query(['usage'])[0].count).toBe(all.length);
    }),
  );
});
