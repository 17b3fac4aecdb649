// The console under load: npm run bench -- console [--laps N] [--stay SECONDS] [--rate N] [--topics N] [--no-flood] [--snapshots DIR]
// Made-up readings come over MQTT. First they flood the broker, with the console open and closed in turn. Then Chromium tours the views.
import { once } from 'node:events';
import { connect } from 'node:net';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { parseArgs } from 'node:util';
import { generate } from 'mqtt-packet';
import { TOO_HOT, VIEWS, launchBrowser, memoryOf, openConsole, renderersOf } from './support/console-tour.js';
import { takeTasks } from './support/page-tasks.js';
import { inScratchFolder, median, startTocsin } from './support/tocsin.js';

const { values: flags } = parseArgs({
  options: {
    laps: { type: 'string', default: '10' },
    stay: { type: 'string', default: '10' },
    rate: { type: 'string', default: '50000' },
    topics: { type: 'string', default: '10000' },
    'no-flood': { type: 'boolean' },
    snapshots: { type: 'string' },
  },
});
const [laps, stay, rate, topics] = [flags.laps, 1000 * flags.stay, flags.rate, flags.topics].map(Number);
const BATCH = 250;
const FLOOD = { rounds: 11, turn: 1500 };

/** Each topic's reading changes from lap to lap, and one in a thousand is too hot. */
const batches = Array.from({ length: (5 * topics) / BATCH }, (_batch, b) =>
  Buffer.concat(
    Array.from({ length: BATCH }, (_event, e) => {
      const n = b * BATCH + e;
      const payload = JSON.stringify({ machine: `m${n % topics}`, value: n % 997 ? 60 + (n % 29) : 95, unit: 'C' });
      return generate({
        cmd: 'publish',
        topic: `plant/line-${Math.floor((n % topics) / 100)}/m${n % topics}`,
        payload,
      });
    }),
  ),
);

/** Publishes at `load.rate`, or as fast as the broker reads, until `load.done`. */
async function publish(port, load) {
  const socket = connect(port, '127.0.0.1');
  socket.write(generate({ cmd: 'connect', clientId: 'bench', keepalive: 0 }));
  await once(socket, 'data');
  for (let [b, due] = [0, performance.now()]; !load.done; b++) {
    if (!socket.write(batches[b % batches.length])) await once(socket, 'drain');
    due = Math.max(due + (1000 * BATCH) / load.rate, performance.now() - 1000);
    if (due > performance.now() || b % 64 === 0) await sleep(Math.max(0, due - performance.now()));
  }
  socket.destroy();
}

await inScratchFolder(async (folder) => {
  const browser = await launchBrowser();
  const broker = await startTocsin(folder);
  const load = { rate, done: false };
  const published = async () =>
    (await broker.call('GET', '/api/metrics')).find(({ name }) => name === 'tocsin_events_total').samples[0].value;
  async function measure(milliseconds) {
    const [events, began] = [await published(), performance.now()];
    await sleep(milliseconds);
    const count = (await published()) - events;
    return { rate: (1000 * count) / (performance.now() - began) };
  }

  // The machine's speed drifts by more than the console costs, so the two states take short turns. A renderer that is
  // suspended asks nothing and draws nothing, like a closed one, and needs no time to load again.
  async function floodWith(flooded) {
    const flood = {};
    for (const [name, open] of Object.entries(VIEWS)) {
      await open(flooded);
      await sleep(1000);
      const [renderers, pairs] = [await renderersOf(browser), []];
      load.rate = Infinity;
      await sleep(1000);
      for (let round = 0; round < FLOOD.rounds; round++) {
        for (const id of renderers) process.kill(id, 'SIGSTOP');
        const closed = await measure(FLOOD.turn).finally(() => renderers.forEach((id) => process.kill(id, 'SIGCONT')));
        pairs.push({ closed: closed.rate, ratio: (await measure(FLOOD.turn)).rate / closed.rate });
      }
      load.rate = rate;
      flood[name] = {
        closedPerSecond: Math.round(median(pairs.map(({ closed }) => closed))),
        openOverClosed: Number(median(pairs.map(({ ratio }) => ratio)).toFixed(2)),
      };
    }
    console.log(`As many events as the broker takes. Medians of ${FLOOD.rounds} pairs of ${FLOOD.turn} ms.`);
    console.table(flood);
    await flooded.close();
  }

  // Lap 0 is short, and holds the first visits, which load each view's code.
  async function tourWith(page) {
    const [tour, longestRan, memory] = [{}, {}, {}];
    for (let lap = 0; lap <= laps; lap++) {
      for (const [name, open] of Object.entries(VIEWS)) {
        await open(page);
        await page.mouse.move(30, 20);
        const { rate } = await measure(lap ? stay : Math.min(stay, 2500));
        const own = (tour[name] ??= { firstVisitMs: 0, laterMs: 0, longTasks: 0, leastEventsPerSecond: Infinity });
        for (const { duration, ran } of await takeTasks(page)) {
          if (duration > Math.max(own.firstVisitMs, own.laterMs))
            longestRan[name] = `${duration} ms in lap ${lap}: ${ran}`;
          const column = lap ? 'laterMs' : 'firstVisitMs';
          own[column] = Math.max(own[column], duration);
          own.longTasks++;
        }
        own.leastEventsPerSecond = Math.min(own.leastEventsPerSecond, Math.round(rate));
      }
      const snapshot = flags.snapshots && [Math.ceil(laps / 2), laps].includes(lap);
      memory[`lap ${lap}`] = await memoryOf(
        browser,
        page,
        snapshot && join(flags.snapshots, `lap-${lap}.heapsnapshot`),
      );
      const longest = Math.max(...Object.values(tour).flatMap((own) => [own.firstVisitMs, own.laterMs]));
      console.error(`Lap ${lap}: ${longest ? `the longest task so far took ${longest} ms` : 'no long task so far'}.`);
    }
    console.log(`${rate} events a second over ${topics} topics. The browser reports only tasks over 50 ms.`);
    console.table(tour);
    for (const [name, ran] of Object.entries(longestRan)) console.log(`The longest on ${name}: ${ran}`);
    console.table(memory);
  }

  try {
    await broker.call('PUT', '/api/subscriptions/too-hot', TOO_HOT);
    const publishing = publish(broker.ports.mqtt, load);
    await sleep(3000);

    if (!flags['no-flood']) await floodWith(await openConsole(browser, broker));
    await tourWith(await openConsole(browser, broker));
    load.done = true;
    await publishing;
  } finally {
    load.done = true;
    await browser.close();
    await broker.stop();
  }
});
