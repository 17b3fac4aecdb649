// A cluster on three NATS servers: npm run bench -- cluster [faults [ROUNDS] | cost [PATTERNS EVENTS-A-SECOND [NODES...]]]
import { provideProgram } from '../scripts/setup/programs.js';
import { costOf } from './cluster/cost.js';
import { runFaults } from './cluster/faults.js';
import { Missing } from './compare/missing.js';
import { inScratchFolder, median } from './support/tocsin.js';

/** Patterns, and events a second. Each keeps one node busy, and four with their NATS servers still fit on two cores. */
const LOADS = [
  [40, 9000],
  [4, 24_000],
];

const [only, ...given] = process.argv.slice(2);
const numbers = given.map(Number);
const program = provideProgram('nats-server', ['nats-server']);
if (!program) throw new Missing('nats-server', 'apt install nats-server');
const round = (number) => Number(number.toFixed(1));

async function faults(rounds = 4) {
  const options = { rounds, rate: 300, keys: 2000, calm: 3, storage: 2 ** 28 };
  const { acknowledged, lostEvents, matches, missing, extra, alarms, missingAlarms, extraAlarms, times } =
    await inScratchFolder((folder) => runFaults(program, folder, options));
  const secondsOf = (fault) => times.filter((each) => each.fault === fault).map(({ seconds }) => seconds);
  const row = (fault, all = secondsOf(fault)) => [
    fault,
    { times: all.length, median: round(median(all)), longest: round(Math.max(...all)) },
  ];
  console.log(`Seconds until all works again, with the usual lease and ${options.rate} events a second.`);
  console.table(Object.fromEntries([...new Set(times.map(({ fault }) => fault))].map((fault) => row(fault))));
  const expected = Object.values(matches).reduce((sum, count) => sum + count);
  console.log(`${acknowledged} events acknowledged, ${lostEvents.length} lost.`);
  console.log(
    `A single broker makes ${expected} matches of them. The cluster lacks ${missing.length}, and has ${extra.length} more.`,
  );
  console.log(
    `It has ${alarms} alarms. The cluster lacks ${missingAlarms.length}, and has ${extraAlarms.length} more.`,
  );
  if ([lostEvents, missing, extra, missingAlarms, extraAlarms].flat().length) process.exitCode = 1;
}

async function cost(...chosen) {
  const table = {};
  for (const [patternCount, rate, ...sizes] of chosen.length ? [chosen] : LOADS) {
    let one;
    for (const size of [1, ...(sizes.length ? sizes : [2, 4])]) {
      const options = { rate, seconds: 30, patternCount };
      const { perSecond, nodes, bytes, nats } = await inScratchFolder((folder) =>
        costOf(size, program, folder, options),
      );
      const busiest = { cpu: Math.max(...nodes), bytes: Math.max(...bytes) };
      if (size === 1) one = busiest;
      const share = (what) => `${Math.round((100 * busiest[what]) / one[what])}%`;
      table[`${patternCount} patterns, ${size} nodes`] = {
        eventsPerSecond: Math.round(perSecond),
        cpu: nodes.map(round).join(' '),
        busiestCpu: share('cpu'),
        bytes: bytes.map(Math.round).join(' '),
        busiestBytes: share('bytes'),
        natsCpu: nats.map(round).join(' '),
      };
    }
  }
  console.log(
    'Microseconds of CPU, and bytes read, of each process for each event published anywhere. The first node is the steward.',
  );
  console.table(table);
}

if (only !== 'cost') await faults(...numbers);
if (only !== 'faults') await cost(...numbers);
