// A cluster on three NATS servers: npm run bench -- cluster [faults [ROUNDS [EVENTS-A-SECOND]] | deep [MESSAGES...] | cost [PATTERNS|alarming EVENTS-A-SECOND [NODES...]]]
import { provideProgram } from '../scripts/setup/programs.js';
import { ALARMING, costOf } from './cluster/cost.js';
import { takeoverOf } from './cluster/deep.js';
import { runFaults } from './cluster/faults.js';
import { Missing } from './compare/missing.js';
import { inScratchFolder, median } from './support/tocsin.js';

/** Patterns, and events a second. Each keeps one node busy, and four with their NATS servers still fit on two cores. */
const LOADS = [
  [40, 9000],
  [4, 24_000],
  [ALARMING, 4000],
];

const REPEATS = 5;

const [only, ...given] = process.argv.slice(2);
const numbers = given.map((text) => (text === ALARMING ? text : Number(text)));
const program = provideProgram('nats-server', ['nats-server']);
if (!program) throw new Missing('nats-server', 'apt install nats-server');
const round = (number) => Number(number.toFixed(1));

async function faults(rounds = 4, rate = 300) {
  const options = { rounds, rate, keys: 2000, calm: 3, storage: 2 ** 28 };
  const { acknowledged, lostEvents, undelivered, matches, missing, extra, alarms, missingAlarms, extraAlarms, times } =
    await inScratchFolder((folder) => runFaults(program, folder, options));
  const secondsOf = (fault) => times.filter((each) => each.fault === fault).map(({ seconds }) => seconds);
  const row = (fault, all = secondsOf(fault)) => [
    fault,
    { times: all.length, median: round(median(all)), longest: round(Math.max(...all)) },
  ];
  console.log(`Seconds until all works again, with the usual lease and ${options.rate} events a second.`);
  console.table(Object.fromEntries([...new Set(times.map(({ fault }) => fault))].map((fault) => row(fault))));
  const expected = Object.values(matches).reduce((sum, count) => sum + count);
  console.log(`${acknowledged} events acknowledged, ${lostEvents.length} lost. Sessions lack ${undelivered.length}.`);
  console.log(
    `A single broker makes ${expected} matches of them. The cluster lacks ${missing.length}, and has ${extra.length} more.`,
  );
  console.log(
    `It has ${alarms} alarms. The cluster lacks ${missingAlarms.length}, and has ${extraAlarms.length} more.`,
  );
  if ([lostEvents, undelivered, missing, extra, missingAlarms, extraAlarms].flat().length) process.exitCode = 1;
}

async function cost(...chosen) {
  const table = {};
  for (const [patternCount, rate, ...sizes] of chosen.length ? [chosen] : LOADS) {
    const runs = new Map([1, ...(sizes.length ? sizes : [4])].map((size) => [size, []]));
    // The speed of a shared machine drifts, so each run is compared with the single node's just before it.
    for (let repeat = 0; repeat < REPEATS; repeat++)
      for (const [size, own] of runs) {
        const options = { rate, seconds: 20, patternCount };
        const { perSecond, pulled, nodes, bytes, nats } = await inScratchFolder((folder) =>
          costOf(size, program, folder, options),
        );
        own.push({ perSecond, pulled, cpu: Math.max(...nodes), bytes: Math.max(...bytes), nats: Math.max(...nats) });
      }
    const middle = (size, what) => median(runs.get(size).map((run) => run[what]));
    for (const [size, own] of runs) {
      const shares = (what) => own.map((run, n) => Math.round((100 * run[what]) / runs.get(1)[n][what]));
      const share = (what) => `${median(shares(what))}%`;
      table[`${patternCount} patterns, ${size} nodes`] = {
        eventsPerSecond: Math.round(middle(size, 'perSecond')),
        pulled: Math.round(middle(size, 'pulled')),
        ...{
          cpu: round(middle(size, 'cpu')),
          cpuShare: share('cpu'),
          eachRun: shares('cpu').join(' '),
        },
        ...{ bytes: Math.round(middle(size, 'bytes')), bytesShare: share('bytes'), nats: round(middle(size, 'nats')) },
      };
    }
  }
  console.log(
    'Microseconds of CPU, and bytes read, for each event published anywhere: of the busiest node, and the busiest NATS server.',
  );
  console.table(table);
}

async function deep(...counts) {
  for (const count of counts.length ? counts : [10_000, 100_000, 1_000_000]) {
    const seconds = await inScratchFolder((folder) => takeoverOf(count, program, folder));
    console.log(`A queue of ${count} messages is back ${round(seconds)} seconds after its node is killed.`);
  }
}

for (const part of [faults, deep, cost]) if ((only ?? part.name) === part.name) await part(...numbers);
