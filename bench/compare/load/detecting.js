// MQTT in and matches out. Nobody receives the events themselves, but for one in a hundred that shows how far the broker is.
import { seeded } from '../../../conformance/seeded.ts';
import { copiesOf, jsonBody, writeSequence } from './body.js';
import { client, publishOf } from './mqtt.js';

/** The load counts a round of so many events as one message. */
export const ROUND = 100;
const ROUNDS = 2000;
const MARK = 'bench/mark';

/**
 * Rounds of made-up events for the three patterns of the race, which can be sent again and again. Half of them concern a
 * pattern. A job ends fifty rounds after its start, and each key fails five times in all, so no match depends on the rate.
 */
function makeRounds() {
  const random = seeded(1);
  const event = (topic, who) =>
    publishOf(
      topic,
      JSON.stringify({ who, host: `web-${random(40)}`, ms: random(900), message: 'a request was handled as usual' }),
    );
  const times = (count, make) => Array.from({ length: count }, (_, number) => make(number));
  return times(ROUNDS, (round) => {
    const job = (number, back) => `j${(round + ROUNDS - back) % ROUNDS}-${number}`;
    return Buffer.concat([
      ...times(5, (number) => event('failed', `ip${(round + ROUNDS - 100 * number) % ROUNDS}`)),
      event(round % 2 ? 'closed' : 'opened', `s${round >> 1}`),
      ...times(22, (number) => [event('started', job(number, 0)), event('finished', job(number, 50))]).flat(),
      ...times(49, () => event('other', `u${random(5000)}`)),
    ]);
  });
}

async function setUp(load) {
  const rounds = makeRounds();
  let matches = 0;
  await client(load, { receiver: 0, topic: MARK });
  await client(load, { topic: 'matches/#', onPublish: () => matches++ });
  const marks = copiesOf(publishOf(MARK, jsonBody(load.settings.bodySize)), (buffer, _start, end, sequence) =>
    writeSequence(buffer, end, sequence),
  );
  const roundOf = (sequence) => [rounds[sequence % ROUNDS], marks(sequence, 1, false)];
  const encode = (first, count) => Buffer.concat(Array.from({ length: count }, (_, at) => roundOf(first + at)).flat());
  await load.addLane(encode, () => client(load, {}));
  load.check = async () => {
    const { sent } = load.ledger;
    const failures = new Array(ROUNDS).fill(0);
    for (let at = 0; at < 5 * sent; at++) failures[(Math.floor(at / 5) + ROUNDS - 100 * (at % 5)) % ROUNDS]++;
    const guessed = failures.reduce((sum, count) => sum + Math.floor(count / 5), 0);
    const wanted = load.settings.subscriptions ? guessed + (sent >> 1) : 0;
    await load.until(() => matches >= wanted, `${wanted} matches`);
    if (matches > wanted) throw new Error(`${matches} matches came, where ${wanted} were due.`);
  };
}

export const detectingLoad = (subscriptions) => ({ protocol: 'mqtt', setUp, qos: 0, window: 40, subscriptions });
