// Everything at once, for an hour: npm run bench -- soak [--minutes N] [--snapshot FILE] [-- FLAG-OF-SERVE...]
// It fails if anything is lost or wrongly repeated, or if memory still grows in the second half.
import { setTimeout as sleep } from 'node:timers/promises';
import { parseArgs } from 'node:util';
import { freePorts } from '../scripts/setup/ports.js';
import { CHANGES } from './soak/changes.js';
import { openGauge } from './soak/gauge.js';
import { PATTERNS, WINDOW } from './soak/patterns.js';
import { Run } from './soak/run.js';
import { TRAFFIC } from './soak/traffic.js';
import { TOO_HOT, VIEWS, go, launchBrowser, memoryOf, openConsole } from './support/console-tour.js';
import { inScratchFolder, median, startTocsin } from './support/tocsin.js';

const { values: flags, positionals: serveFlags } = parseArgs({
  options: { minutes: { type: 'string', default: '60' }, snapshot: { type: 'string' } },
  allowPositionals: true,
});
const READINGS = 24;
/** The most that the last quarter's figure may be, over the third's. Until then, tables fill up to their bounds. */
const FLAT = 1.05;
const least = (values) => Math.min(...values);
/** The broker's heap swings by 25 MiB, as the table of topics fills and forgets a quarter. A leak would raise its floor. */
const WATCHED = { peakResidentMiB: median, heapMiB: least, pageHeapMiB: median, pageResidentMiB: median };

const OTHER_VIEWS = ['delivery', 'tables', 'alarms', 'people', 'network', 'settings'];
const TOUR = [...OTHER_VIEWS.map((name) => (page) => go(page, name)), ...Object.values(VIEWS)];

/** Tours the console, and reads both sides' memory between laps, so that each reading finds the same view. */
async function watch(run, gauge, browser) {
  const page = await openConsole(browser, run.broker);
  page.on('pageerror', run.fault);
  const [began, lap, readings] = [performance.now(), (60_000 * flags.minutes) / READINGS, []];
  for (let reading = 1; reading <= READINGS; reading++) {
    for (const [index, open] of TOUR.entries()) {
      // A click can miss a row that has just moved.
      await open(page)
        .catch(() => open(page))
        .catch(run.fault);
      await sleep(Math.max(0, began + lap * (reading - 1 + (index + 1) / TOUR.length) - performance.now()));
    }
    const { heapMiB, residentMiB, nodes } = await memoryOf(browser, page);
    const minute = Number(((performance.now() - began) / 60_000).toFixed(1));
    readings.push({ minute, ...(await gauge.read()), pageHeapMiB: heapMiB, pageResidentMiB: residentMiB, nodes });
    console.error(JSON.stringify(readings.at(-1)));
  }
  return readings;
}

function report(run, readings, events) {
  const flows = Object.entries(run.ledgers).map(([name, ledger]) => {
    const { arrived, missing, wrong, repeated, overtaken, ordered, sound } = ledger;
    return [name, { arrived, missing, wrong, repeated, outOfOrder: ordered ? overtaken : '', sound }];
  });
  const growth = Object.entries(WATCHED).map(([name, figureOf]) => {
    const quarters = [0, 1, 2, 3].map((q) =>
      figureOf(readings.slice((q * READINGS) / 4, ((q + 1) * READINGS) / 4).map((row) => row[name])),
    );
    const ratio = Number((quarters[3] / quarters[2]).toFixed(3));
    return [
      name,
      { ...Object.fromEntries(quarters.map((value, q) => [`quarter ${q + 1}`, value])), ratio, sound: ratio <= FLAT },
    ];
  });
  console.table(readings);
  console.table(run.deeds);
  for (const rows of [flows, growth]) console.table(Object.fromEntries(rows));
  console.log(`${events} events, and ${run.faults.length} errors.`);
  return run.faults.length === 0 && [...flows, ...growth].every(([, { sound }]) => sound);
}

const passed = await inScratchFolder(async (dataDir) => {
  const browser = await launchBrowser();
  const [inspectorPort] = await freePorts(1);
  const broker = await startTocsin(dataDir, serveFlags, ['--expose-gc', `--inspect=127.0.0.1:${inspectorPort}`]);
  const gauge = await openGauge({ pid: broker.pid, inspectorPort, dataDir });
  const run = new Run(broker);
  try {
    await broker.call('PUT', '/api/subscriptions/too-hot', TOO_HOT);
    for (const begin of [...TRAFFIC, ...PATTERNS, ...CHANGES]) await begin(run);
    const readings = await watch(run, gauge, browser);
    await run.finish(3 * WINDOW);
    // Only now, since it holds the broker up for longer than the clients wait.
    if (flags.snapshot) await gauge.saveHeap(flags.snapshot);
    const metrics = await broker.call('GET', '/api/metrics');
    return report(run, readings, metrics.find(({ name }) => name === 'tocsin_events_total').samples[0].value);
  } finally {
    run.sending = run.receiving = false;
    gauge.close();
    await browser.close();
    await broker.stop();
  }
});
// The clients would go on trying to reach the broker.
process.exit(passed ? 0 : 1);
