// The work on which Tocsin's engine races others, all of it made up. Each has its subscriptions, and the same in Esper's EPL.
import { seeded } from '../../conformance/seeded.ts';

const START = Date.UTC(2026, 0, 5);
/** Milliseconds between events. No `within` is a multiple of it, so no match hangs on an edge. */
const STEP = 7;

const subscription = (id, pattern) => `<subscription id="${id}" by="who">${pattern}</subscription>`;
const times = (count, make) => Array.from({ length: count }, (_, number) => make(number));

/** `fresh(random, number, later)` makes an event, and with `later(steps, event)` may have another follow it. */
function* stream(count, fresh) {
  const [random, due] = [seeded(1), new Map()];
  for (let number = 0; number < count; number++) {
    const later = (steps, event) => {
      while (due.has(number + steps)) steps++;
      due.set(number + steps, event);
    };
    const event = due.get(number) ?? fresh(random, number, later);
    due.delete(number);
    yield { time: START + number * STEP, ...event };
  }
}

/** Guessed passwords, short sessions and stuck jobs. About half of the events concern a pattern. */
const three = {
  subscriptions: [
    subscription('guessing', '<repeat times="5" within="1m"><event topic="failed"/></repeat>'),
    subscription('brief', '<seq within="10s"><event topic="opened"/><event topic="closed"/></seq>'),
    subscription('stuck', '<seq within="1m"><event topic="started"/><not><event topic="finished"/></not></seq>'),
  ],
  // A filter on the key is indexed, so each waiting pattern costs only its own key's events.
  epl: `
    @name('guessing') select who from Reading(topic = 'failed')#time(60 sec)
      match_recognize (partition by who measures a[0].who as who after match skip past last row pattern (a{5}));
    @name('brief') select a.who as who from pattern [every a = Reading(topic = 'opened')
      -> (Reading(topic = 'closed', who = a.who) where timer:within(10 sec))];
    @name('stuck') select a.who as who from pattern [every a = Reading(topic = 'started')
      -> (timer:interval(60 sec) and not Reading(topic = 'finished', who = a.who))];`,
  *events(count) {
    const event = (random, topic, who) => ({
      ...{ topic, who, host: `web-${random(40)}`, ms: random(900) },
      message: 'a request was handled as usual',
    });
    yield* stream(count - 1, (random, number, later) => {
      const kind = random(100);
      if (kind < 15) return event(random, 'failed', `ip${random(20) ? random(20_000) : random(20)}`);
      if (kind >= 41) return event(random, 'other', `u${random(5000)}`);
      const who = `${kind < 28 ? 's' : 'j'}${number}`;
      if (kind < 28) later(random(20) ? 1500 + random(6000) : 1 + random(1400), event(random, 'closed', who));
      else if (random(50)) later(1 + random(8000), event(random, 'finished', who));
      return event(random, kind < 28 ? 'opened' : 'started', who);
    });
    // So that every deadline passes.
    yield { time: START + count * STEP + 3_600_000, topic: 'other', who: 'last' };
  },
};

/** A job on one of many lines ends too soon, which one in twenty does. With `isCommon`, only its end names the line. */
function lines(count, isCommon) {
  const opened = (line) => (isCommon ? "kind = 'opened'" : `kind = 'opened' AND line = ${line}`);
  const closed = (line) => `kind = 'closed' AND line = ${line}`;
  const steps = (line) => [opened, closed].map((when) => `<event topic="plant" when="${when(line)}"/>`).join('');
  return {
    subscriptions: times(count, (line) => subscription(`p${line}`, `<seq within="10s">${steps(line)}</seq>`)),
    epl: times(
      count,
      (line) => `@name('p${line}') select a.who as who from pattern [every a = Reading(${opened(line)})
        -> (Reading(${closed(line)} AND who = a.who) where timer:within(10 sec))];`,
    ).join('\n'),
    events: (length) =>
      stream(length, (random, number, later) => {
        const [line, who] = [random(count), `j${number}`];
        later(random(20) ? 1500 + random(6000) : 1 + random(1400), { topic: 'plant', kind: 'closed', line, who });
        return { topic: 'plant', kind: 'opened', line, who };
      }),
  };
}

const readings = (count) =>
  stream(count, (random) => ({ topic: 'reading', who: `m${random(1000)}`, value: random(100) }));

const average = {
  subscriptions: [
    subscription('high', '<window over="10m" when="avg(value) > 57" again="true"><event topic="reading"/></window>'),
  ],
  // With a field that is not grouped, it reports at each event that comes, and not at those that leave.
  epl: `@name('high') select who, value from Reading#time(10 min) group by who having avg(value) > 57;`,
  events: readings,
};

const run = {
  subscriptions: [
    subscription(
      'dip',
      `<run><event topic="reading"/><event topic="reading" times="3+" when="value &lt; prev(value)"/>
        <event topic="reading" when="value > prev(value)"/></run>`,
    ),
  ],
  epl: `@name('dip') select who from Reading match_recognize (partition by who measures a.who as who
    after match skip past last row pattern (a b b b+ c) define b as b.value < prev(b.value), c as c.value > prev(c.value));`,
  events: readings,
};

/** Rules that each look for words of their own in a log's messages, of which one in a hundred has a rule's. */
function texts(count) {
  const random = seeded(2);
  const word = () => times(5 + random(5), () => 'etaoinshrdlucmfwyp'[random(18)]).join('');
  const common = times(2000, word);
  const rules = times(count, (number) => {
    const [one, other] = [word(), word()];
    return [
      [`message LIKE '%${one}%'`, one],
      [`message LIKE '%${one} %${other}%'`, `${one} and ${other}`],
      [`contains(message, '${one}')`, one],
      [`contains(lower(message), '${one}') AND level = 'error'`, one.toUpperCase()],
      [String.raw`matches(message, '${one}=\d+ (${other}|none)')`, `${one}=42 ${other}`],
    ][number % 5];
  });
  return {
    subscriptions: rules.map(([when], number) => subscription(`r${number}`, `<event topic="log" when="${when}"/>`)),
    events: (length) =>
      stream(length, (random) => {
        const words = times(14, () => common[random(common.length)]);
        if (!random(100)) words[random(words.length)] = rules[random(count)][1];
        return {
          topic: 'log',
          who: `web-${random(40)}`,
          level: random(4) ? 'info' : 'error',
          message: words.join(' '),
        };
      }),
  };
}

export const WORKLOADS = {
  three: () => three,
  average: () => average,
  run: () => run,
  constants: (count) => lines(count, false),
  common: (count) => lines(count, true),
  texts,
};
