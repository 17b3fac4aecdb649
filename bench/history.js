// A week of history: the start, memory, searches and "why". npm run bench -- history [EVENTS] [FOLDER]
// Filling takes ten minutes, so a folder can be named, which is kept and is only topped up the next time.
import { existsSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { ADMIN, startBroker } from '../broker/index.ts';
import { seeded } from '../conformance/seeded.ts';
import { ManualClock, defineService } from '../sdk/internal.ts';
import { inner } from './support/inner.js';
import { inScratchFolder, median, peakMiB, startTocsin } from './support/tocsin.js';

const [wanted = 50_000_000, kept] = process.argv.slice(2);
const [HOUR, SPAN] = [3_600_000, 6.5 * 86_400_000];
const [LINES, MACHINES, BATCH, ASKED] = [10, 100, 2000, 9];
const PATTERNS = {
  'one-line': '[by machine] repeat(plant/3/+ [when value > 97]) [times 2] [within 10m]',
  'all-lines': '[by machine] (plant/+/+ [when value > 99.9]; plant/+/+ [when value < 10]) [within 5m]',
};
const random = seeded(1);

/** Made-up readings of 1,000 machines, evenly over six and a half days up to now. */
async function fill(dataDir) {
  const span = existsSync(dataDir) ? 1000 : SPAN;
  const clock = new ManualClock(Date.now() - span);
  let session;
  const source = defineService({
    manifest: { kind: 'link', name: 'readings', version: '1.0.0', summary: 'Made-up readings', runtimes: ['node'] },
    start: ({ broker }) => void (session = broker.openSession({ source: 'readings', simulated: true })),
  });
  const broker = await startBroker({ dataDir, clock, loaders: [inner, { id: 'bench', load: async () => [source] }] });
  const api = broker.api.as(ADMIN);
  for (const [id, text] of Object.entries(PATTERNS)) await api.call('subscriptions.put', { id, text });
  const [start, count] = [clock.now(), wanted - (await api.call('history.usage', {})).count];
  for (let n = 0, saved; n < count; n++) {
    const [line, machine] = [random(LINES), random(MACHINES)];
    const reading = `{"machine":"press-${line}-${machine}","value":${random(10_000) / 100},"unit":"C","status":"ok","cycle":${n >> 10}}`;
    clock.jump(Math.floor(start + (n * span) / count) - clock.now());
    saved = session.publish({ topic: `plant/${line}/${machine}`, body: Buffer.from(reading), qos: 0 }) ?? saved;
    if (n % BATCH) continue;
    clock.advance(0);
    await saved;
  }
  const usage = await api.call('history.usage', {});
  await broker.stop();
  return usage;
}

async function timed(work) {
  const began = performance.now();
  const result = await work();
  return { ms: performance.now() - began, result };
}

async function startTime(folder) {
  const { ms, result: broker } = await timed(() => startTocsin(folder));
  await broker.stop();
  return ms;
}

/** The median and the longest of some askings, each about another hour of two to six days ago. */
async function ask(question) {
  const times = [];
  for (let n = 0; n < ASKED; n++) {
    const from = Date.now() - (48 + random(96)) * HOUR;
    times.push((await timed(await question(`from=${from}&to=${from + HOUR}`))).ms);
  }
  return { medianMs: Math.round(median(times)), longestMs: Math.round(Math.max(...times)) };
}

function sure(holds, what) {
  if (!holds) throw new Error(`The answer is wrong: ${what}.`);
}

/** How long an event that a subscription wants takes to be acknowledged, until `work` is done. */
async function acknowledgements({ call }, work) {
  const times = [];
  let isDone = false;
  void work.then(() => (isDone = true));
  while (!isDone) {
    times.push((await timed(() => call('POST', '/events/plant/3/0', { machine: 'live', value: 98 }))).ms);
    await sleep(10);
  }
  return { medianMs: Math.round(median(times) * 10) / 10, longestMs: Math.round(Math.max(...times)) };
}

await inScratchFolder(async (folder) => {
  const [full, empty] = [kept ?? join(folder, 'full'), join(folder, 'empty')];
  const { ms, result: usage } = await timed(() => fill(full));
  const megabytes = Math.round(statSync(join(full, 'tocsin.db')).size / 2 ** 20);
  console.log(
    `${usage.count} events are kept in ${megabytes} MiB, after ${Math.round(ms / 1000)} s. ${usage.skipped} were skipped.`,
  );

  const starts = [];
  for (let round = 0; round <= 5; round++) starts.push([await startTime(full), await startTime(empty)]);
  const [withAll, withNone] = [0, 1].map((side) => median(starts.slice(1).map((round) => round[side])));
  console.log(`Ready in ${Math.round(withAll)} ms, ${(withAll / withNone).toFixed(2)} times an empty start.`);

  const broker = await startTocsin(full);
  const get = (path) => broker.call('GET', path);
  const why = (id, topic, when) => async (hour) => {
    const { events } = await get(
      `/api/events?topic=${encodeURIComponent(topic)}&when=${encodeURIComponent(when)}&limit=1&${hour}`,
    );
    return async () => {
      const { steps, caveat } = await get(`/api/subscriptions/${id}/why?sequence=${events[0].sequence}`);
      sure(steps.length > 1 && !caveat, `why has ${steps.length} steps, and the caveat ${caveat}`);
    };
  };
  const rows = {
    "An hour of one topic's events": await ask((hour) => async () => {
      const { events, more, notes } = await get(`/api/events?topic=plant/5/50&limit=1000&bodies=1000&${hour}`);
      sure(events.length > 0 && !more && !notes.length, 'the hour is not whole');
    }),
    'An hour of 100 topics, in buckets': await ask((hour) => async () => {
      const { points, more } = await get(`/api/series?topic=plant/5/%23&value=value&by=1&every=1m&${hour}`);
      sure(points.length >= 60 && !more, 'the hour is not whole');
    }),
    'Why, on a tenth of the topics': await ask(why('one-line', 'plant/3/+', 'value > 97')),
    'Why, on all topics': await ask(why('all-lines', 'plant/#', 'value > 99.9')),
    'An acknowledgement': await acknowledgements(broker, sleep(3000)),
    'The same, during a search of everything': await acknowledgements(broker, get('/api/events?when=value>100')),
  };
  console.table(rows);
  console.log(`Peak resident memory through all that: ${Math.round(peakMiB(broker.pid))} MiB.`);
  await broker.stop();
});
