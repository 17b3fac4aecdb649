// Gives made-up events to a broker that is killed and stopped again and again, and to one that is left alone.
import { fork } from 'node:child_process';
import { once } from 'node:events';
import { join } from 'node:path';
import { seeded } from '../../conformance/seeded.ts';

const START = Date.parse('2026-01-05T00:00:00Z');
const [STEPS_PER_ROUND, IN_FLIGHT] = [150, 20];

/** Every node type, both clocks, limits, a table, and subscriptions that read others. None says `durable`. */
const PATTERNS = {
  single: 'a [when v > 95]',
  limited: '[by k] a [when v > 50] ==> Notify { limit [once-per 2m] }',
  seq: '[by k] (a; b; c) [within 1m]',
  between: '[by k] (a; !b; c) [within 1m]',
  unpaid: '[by k] (a; !b) [within 20s]',
  'any-key': '[by k] (a; !c [by *] [when v > 90]) [within 10s]',
  and: '[by k] (a & b & c) [within 30s]',
  or: '[by k] ((a; b) [within 5s] | c [when v < 5])',
  xor: '[by k] xor(a, b) [within 8s]',
  repeat: '[by k] repeat(a) [times 3] [within 1m]',
  silence: '[by k] silence(b) [for 40s] ==> Notify [cleared true]',
  state: '[by k] state(a) [when v > 40] [for 15s] ==> Notify [cleared true]',
  change: '[by k] change(c) [of v > 50]',
  window: '[by k] window(a) [over 1m] [when avg(v) > 60]',
  tumbling: 'window(b) [over 30s] [every 30s] [when count(*) > 8]',
  table: "[by k] (a [when v > lookup('limits', k, 'max')]; b) [within 30s]",
  late: '[by k] [clock event] [lateness 3s] (a; b) [within 30s]',
  chained: '[by key] (matches/unpaid; !matches/seq) [within 45s]',
  mixed: '[clock event] [lateness 0s] (c; matches/late) [within 10s]',
  // Its deadline always waits, so the store always has the time.
  far: 'silence(never) [for 3650d]',
};

function stepsOf(count, random) {
  let time = START;
  return Array.from({ length: count }, (_, n) => {
    time += random(20) === 0 ? random(60_000) : random(1500);
    const data = { id: `e${n}`, k: `k${random(5)}`, v: random(100), time: time - random(5000) };
    return { time, name: 'events.publish', input: { topic: 'abc'[random(3)], body: JSON.stringify(data) } };
  });
}

async function startChild(dataDir) {
  const child = fork('bench/support/stepped-broker.js', [dataDir, `${START}`], { execArgv: [] });
  const exited = once(child, 'exit');
  const waiting = new Map();
  const answerTo = (id) =>
    new Promise((resolve, reject) =>
      waiting.set(id, ({ result, error }) => (error ? reject(new Error(error)) : resolve(result))),
    );
  child.on('message', (message) => waiting.get(message.id)?.(message)).on('error', () => {});
  let ids = 0;
  const send = (step) => (child.send({ id: ++ids, ...step }), answerTo(ids));
  if (await Promise.race([answerTo('ready'), exited])) throw new Error('The broker did not start.');
  return {
    send,
    call: (name, input) => send({ name, input }),
    stop: () => (child.send({ name: 'stop' }), exited),
    kill: () => (child.kill('SIGKILL'), exited),
  };
}

async function setUp(dataDir) {
  const broker = await startChild(dataDir);
  await broker.call('tables.import', { name: 'limits', text: 'k,max\nk0,10\nk1,50\nk2,90' });
  for (const [id, text] of Object.entries(PATTERNS)) await broker.call('subscriptions.put', { id, text });
  return broker;
}

/** Resolves once the step before `until` is acknowledged. Later ones are then on their way. */
async function feed(broker, steps, from, until) {
  const answers = [];
  for (let next = from; next < until + IN_FLIGHT; next++) {
    if (next < steps.length) answers[next] = broker.send(steps[next]);
    await answers[next - IN_FLIGHT];
  }
}

/** Ids and sequence numbers differ from one data folder to another. */
const withoutIds = (value) => JSON.stringify(value).replace(/[\da-f]{8}-[\w.-]+/g, 'ID');

async function outcomeOf(broker, steps, asked) {
  const matches = Object.fromEntries(Object.keys(PATTERNS).map((id) => [id, []]));
  for (let after = 0; after !== undefined;) {
    const page = await broker.call('events.list', {
      topic: 'matches/#',
      order: 'oldest',
      after,
      limit: 200,
      bodies: 65_536,
    });
    for (const { data } of page.events) matches[data.subscription].push(withoutIds(data));
    after = page.next;
  }
  const reasons = [];
  for (const [id, n] of asked) {
    const { steps: told, caveat } = await broker.call('subscriptions.why', {
      id,
      event: JSON.parse(steps[n].input.body).id,
    });
    // That hint is given only if the replay began early enough to see it, and a restart adds a place to begin.
    reasons.push(withoutIds({ id, n, told, caveat }).replace(/; earlier, [^"]*/g, ''));
  }
  await broker.stop();
  return { matches, reasons };
}

/** Gives the matches of both, and their answers to "why" for some events. */
export async function restartRounds(folder, rounds, seed = 1) {
  const random = seeded(seed);
  const steps = stepsOf(rounds * STEPS_PER_ROUND, random);
  const ids = Object.keys(PATTERNS);
  const asked = Array.from({ length: 2 * ids.length + rounds }, (_, n) => [ids[n % ids.length], random(steps.length)]);
  const calm = await setUp(join(folder, 'calm'));
  await feed(calm, steps, 0, steps.length);
  const expected = await outcomeOf(calm, steps, asked);

  const dataDir = join(folder, 'disturbed');
  let [broker, next, kills, lost] = [await setUp(dataDir), 0, 0, 0];
  for (let round = 1; round <= rounds; round++) {
    const until = Math.max(next + 1, round * STEPS_PER_ROUND - IN_FLIGHT - 1 - random(STEPS_PER_ROUND - IN_FLIGHT));
    await feed(broker, steps, next, until);
    if (random(3) === 0) await broker.stop();
    else await broker.kill().then(() => kills++);
    broker = await startChild(dataDir);
    // What was on its way may or may not have arrived. A publisher would repeat it with an idempotency key.
    const { events } = await broker.call('events.list', { topic: '+', limit: 1, bodies: 1000 });
    next = Number(events[0].data.id.slice(1)) + 1;
    lost += Math.max(0, until - next);
  }
  await feed(broker, steps, next, steps.length);
  return { events: steps.length, kills, lost, expected, actual: await outcomeOf(broker, steps, asked) };
}
