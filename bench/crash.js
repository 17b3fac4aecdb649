// kill -9 under load, many times: npm run bench -- crash [ROUNDS] [SEED]
import { crashRounds } from './support/crash-rounds.js';
import { inScratchFolder } from './support/tocsin.js';

const [rounds = 200, seed = 1] = process.argv.slice(2).map(Number);
const { acrossCrash, ...ledgers } = await inScratchFolder((folder) => crashRounds(folder, rounds, seed));
const rows = Object.entries(ledgers).map(([kind, { promised, missing, repeats }]) => ({
  kind,
  acknowledged: promised,
  lost: missing.length,
  repeated: repeats.length,
}));
console.table(rows);
console.log(`${rounds} kills under load. ${acrossCrash} patterns began before a kill and completed after it.`);
process.exit(rows.some(({ lost, repeated }) => lost || repeated) ? 1 : 0);
