// Kills and clean restarts against an undisturbed run: npm run bench -- restarts [ROUNDS] [SEED]
import { restartRounds } from './support/restart-rounds.js';
import { inScratchFolder } from './support/tocsin.js';

const [rounds = 200, seed = 1] = process.argv.slice(2).map(Number);
const { events, kills, lost, expected, actual } = await inScratchFolder((folder) =>
  restartRounds(folder, rounds, seed),
);
const differing = (a, b) =>
  Math.abs(a.length - b.length) + a.filter((each, at) => at < b.length && each !== b[at]).length;
const rows = Object.entries(expected.matches).map(([subscription, matches]) => ({
  subscription,
  matches: matches.length,
  differing: differing(matches, actual.matches[subscription]),
}));
const reasons = differing(expected.reasons, actual.reasons);
console.table(rows);
console.log(
  `${events} made-up events, ${kills} kills and ${rounds - kills} clean restarts. ${lost} acknowledged events were lost.`,
);
console.log(`${reasons} of ${expected.reasons.length} answers to "why" differ.`);
process.exit(lost || reasons || rows.some((row) => row.differing) ? 1 : 0);
