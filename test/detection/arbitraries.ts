/** Random subscriptions and streams. Few topics, values and times, so that events meet, tie and fall on boundaries. */
import fc from 'fast-check';
import { escapeXmlAttribute } from '../../engine/language/index.ts';
import type { Row } from './oracle.ts';

export const START = Date.parse('2026-01-05T23:59:50Z');
export const CONTEXTS = ['chronicle', 'continuous', 'cumulative', 'unrestricted', 'recent'];

const oneOf = fc.constantFrom;
const sometimes = (arbitrary, oneIn = 3) =>
  fc.oneof({ weight: oneIn - 1, arbitrary: fc.constant(undefined) }, { weight: 1, arbitrary });
const duration = oneOf('3s', '1s', '2s', '5s', '8s');

/** In a test, `@` stands for an alias: `pick` says which of those that can be read there. `~` is an event's own. */
const node = (tag: string, attributes, children = fc.constant([])) =>
  fc.record({ tag: fc.constant(tag), attributes: fc.record(attributes), children, pick: fc.nat(5) });
const list = (child, minLength: number, maxLength: number) => fc.array(child, { minLength, maxLength });

const event = (by = oneOf('j')) =>
  node('event', {
    topic: oneOf('A', 'B', 'C', 'A', 'B', '+'),
    when: sometimes(
      oneOf(
        'v > 0',
        'v < 2',
        'v = @.v',
        'v >= @.v',
        'v <> @.v AND v > 0',
        'v <= count(@)',
        'any(items, v > 1)',
        'sum(items[*].v) > 1',
      ),
    ),
    by: sometimes(by, 8),
    each: sometimes(oneOf('items'), 10),
  });
const not = node('not', {}, list(event(oneOf('*', '*', 'j')), 1, 2));
const guard = sometimes(oneOf('v > 0', '@.v <= v', 'sum(@.v) <> 2', 'count(*) < 3', '@.v IS NULL OR @.v > 0'), 4);
const oneEvent = list(event(), 1, 1);

const someEvents = fc.oneof(oneEvent, list(event(), 2, 3));
const latch = (until) => ({ for: sometimes(duration), until: sometimes(until), settle: sometimes(duration) });

function windows(bounded: boolean) {
  const when = oneOf(
    ...['count(*) >= 2', 'sum(@.v) > 2', 'count(*) = 0', 'max(@.v) = v', 'count(* WHERE v > @.v) > 0', '@.v < last(v)'],
    ...['increase(v) > 1', 'rate(@.v) >= 1', 'slope(v) > 0', 'zscore(v) > 0', 'median(v) >= 1', 'top(v, 1)[0] = 1'],
  );
  const zone = oneOf('UTC', 'Europe/Berlin', 'Asia/Kolkata');
  const latched = latch(oneOf('count(*) = 1', 'v = 0'));
  const kinds = [
    { over: duration, every: sometimes(duration, 2) },
    { over: duration, every: sometimes(duration, 2), ...latched },
    { over: oneOf('hour', 'day'), every: sometimes(oneOf('hour', 'day'), 2), zone },
    { gap: duration },
    ...(bounded ? [] : [{ last: oneOf('2', '1', '3'), ...latched }]),
  ];
  return fc.oneof(...kinds.map((kind) => node('window', { ...kind, when }, someEvents)));
}

function runs(bounded: boolean) {
  const tests = ['v > 0', 'v < 2', 'v = @.v', 'v >= avg(@.v)', 'count(*) <= 3', 'sum(~.v) < 4', '~.v <> 1'];
  const place = node('event', {
    topic: oneOf('+', '+', '+', 'A', 'B'),
    when: sometimes(oneOf(...tests, ...(bounded ? [] : ['v > prev(v)', 'v <= prev(v)', 'v = prev(~.v, 2)'])), 2),
    times: oneOf(undefined, '1+', '2', '0+', '0-1', '2+', '1-3'),
  });
  return node('run', { within: duration, skip: sometimes(oneOf('next')), when: guard }, list(place, 1, 4));
}

function states() {
  const when = oneOf('v > 0', 'v = 2', '@.v > 0', '@.v = v', 'latest(v) > 0', 'latest(@.v) >= max(v)');
  return node('state', { when, ...latch(oneOf('v = 0', 'v = 2')) }, someEvents);
}

function pattern(depth: number, bounded: boolean, root = false) {
  if (depth === 0) return event();
  const child = pattern(depth - 1, bounded);
  const within = bounded ? duration : fc.option(duration, { nil: undefined, freq: 3 });
  const combining = { within, context: oneOf(...CONTEXTS), when: guard };
  const withNots = fc
    .tuple(list(fc.tuple(sometimes(not, 4), child), 1, 3), sometimes(not, 4))
    .map((parts) => parts.flat(2).filter(Boolean))
    .filter((children) => children.length > 1);
  const expect = bounded ? fc.constant(undefined) : sometimes(oneOf('x', 'y z'));
  const weighted = [
    [root ? 0 : 12, event()],
    [6, node('seq', combining, withNots)],
    [3, node('and', combining, list(child, 2, 3))],
    [2, node('or', { when: guard }, list(child, 2, 3))],
    [1, node('xor', { within: duration, when: guard }, list(child, 2, 2))],
    [1, node('repeat', { times: oneOf('2', '1', '3'), within, when: guard }, list(child, 1, 1))],
    [1, node('silence', { for: duration, expect, when: guard }, list(child, 1, 1))],
    [2, windows(bounded)],
    [1, runs(bounded)],
    [bounded ? 0 : 1, states()],
    [bounded ? 0 : 1, node('change', { of: oneOf('v'), when: guard }, oneEvent)],
  ];
  return fc.oneof(...weighted.filter(([weight]) => weight).map(([weight, arbitrary]) => ({ weight, arbitrary })));
}

/** Long sequences with few obstacles, in which many runs wait in the middle and are cut off by a `<not>`. */
function chain() {
  const when = sometimes(oneOf('v >= @.v', 'v <> @.v'), 5);
  const step = node('event', { topic: oneOf('A', 'B', '+'), when });
  const ban = node('not', {}, list(node('event', { topic: oneOf('C'), when }), 1, 1));
  const context = oneOf(...CONTEXTS);
  const pair = node('and', { within: duration, context }, list(step, 2, 2));
  const child = fc.oneof({ weight: 5, arbitrary: step }, pair);
  const children = fc.tuple(child, list(fc.tuple(sometimes(ban, 2), child), 2, 3));
  const attributes = { within: oneOf(undefined, '8s'), context, when: sometimes(oneOf('@.v <= v'), 5) };
  return node(
    'seq',
    attributes,
    children.map((parts) => parts.flat(2).filter(Boolean)),
  );
}

/** A sequence whose first step is the same as in all others of this kind. */
function afterCommonStep() {
  const first = node('event', { topic: oneOf('A'), when: oneOf('v < 2') });
  const rest = list(fc.tuple(sometimes(not, 4), pattern(1, false)), 1, 2);
  const attributes = { within: oneOf('5s'), context: oneOf(...CONTEXTS), when: guard };
  return node(
    'seq',
    attributes,
    fc.tuple(first, rest, sometimes(not, 4)).map((parts) => parts.flat(2).filter(Boolean)),
  );
}

function element(tag: string, attributes, inside = '') {
  const written = Object.entries(attributes).filter(([, value]) => value !== undefined);
  return `<${tag}${written.map(([name, value]) => ` ${name}="${escapeXmlAttribute(value)}"`).join('')}>${inside}</${tag}>`;
}

const naming = (test: string | undefined, aliases: string[], pick: number) =>
  !test?.includes('@') ? test : aliases.length ? test.replaceAll('@', aliases[pick % aliases.length]) : undefined;

/** The XML of a node, and the aliases that its occurrences hold. */
function write({ tag, attributes, children, pick }, keyed: boolean, name = 'e', earlier: string[] = []) {
  if (tag === 'event') {
    const when = naming(attributes.when, earlier, pick)?.replaceAll('~', name);
    const xml = element(tag, { ...attributes, as: name, when, by: keyed ? attributes.by : undefined });
    return { xml, aliases: [name] };
  }
  const aliases = [];
  const inside = children.map((child, i) => {
    const written = write(child, keyed, name + i, { seq: [...aliases], run: [...aliases], not: earlier }[tag]);
    aliases.push(...written.aliases);
    return written.xml;
  });
  const outerNot = [children[0], children.at(-1)].some((child) => child.tag === 'not');
  const own = {
    ...attributes,
    within: attributes.within ?? (outerNot ? '4s' : undefined),
    when: naming(attributes.when, aliases, pick),
    expect: keyed ? attributes.expect : undefined,
  };
  return { xml: element(tag, own, inside.join('')), aliases: tag === 'not' ? [] : aliases };
}

const notify = fc.record({
  when: sometimes(oneOf('v > 0', 'count(@) = 1'), 5),
  limit: sometimes(oneOf('2s', '5s', 'day'), 5),
  cleared: oneOf('true', undefined),
  pick: fc.nat(5),
});

/** With `bounded`, it has keys, and no node that can remember anything for ever. */
export function subscriptions({ bounded = false, chains = false, only = undefined } = {}) {
  const root = only
    ? { windows, runs, states, afterCommonStep }[only](bounded)
    : chains
      ? chain()
      : fc.oneof(...[1, 2, 2, 3].map((depth) => pattern(depth, bounded, true)));
  return fc
    .tuple(
      root,
      bounded || only === 'afterCommonStep' ? oneOf('k') : chains ? oneOf(undefined) : oneOf(undefined, 'k'),
      list(notify, 1, 2),
    )
    .map(([root, by, notifies]) => {
      const { xml, aliases } = write(root, by !== undefined);
      const fields = (pick) =>
        ['@.v', 'list(@.$id)', 'count(*)', 'v', 'latest(j)', 'slope(@.v)']
          .map((value, i) => element('field', { name: `f${i}`, value: naming(value, aliases, pick + i) }))
          .join('');
      const tails = notifies.map(({ when, limit, cleared, pick }, i) =>
        element(
          'notify',
          {
            topic: `out/${i}`,
            when: naming(when, aliases, pick),
            cleared:
              !bounded && ['state', 'silence', 'window'].includes(root.tag) && !root.attributes.gap
                ? cleared
                : undefined,
          },
          fields(pick) + (limit ? element('limit', { 'once-per': limit }) : ''),
        ),
      );
      return element('subscription', { id: 'random', by }, xml + tails.join(''));
    });
}

const key = oneOf('x', 'x', 'x', 'x', 'x', 'y', 'y', null);
const row = fc.record({
  gap: oneOf(1000, 0, 0, 0, 1000, 1000, 2000, 999, 1, 4000),
  topic: oneOf('A', 'B', 'C', 'A', 'B'),
  v: oneOf(1, 0, 2, 1, 0, 2, 1, 0, 2, null, 'n/a'),
  k: key,
  j: key,
  items: oneOf(null, [], [{ v: 2 }], [{ v: 0, k: 'y' }, 5, { v: 1 }], { v: 2 }),
});

const streamsOf = (minLength: number) =>
  fc.array(row, { minLength, maxLength: 16, size: 'max' }).map((rows): Row[] => {
    let time = START;
    return rows.map(({ gap, ...fields }, i) => ({ id: `${fields.topic}${i}`, time: (time += gap), ...fields }));
  });
export const streams = streamsOf(6);
export const longStreams = streamsOf(16);
