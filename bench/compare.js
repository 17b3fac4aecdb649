// Tocsin against its peers and its targets: npm run bench, or npm run bench -- compare --help
import { Argument, InvalidArgumentError, program } from 'commander';
import { readFileSync, writeFileSync } from 'node:fs';
import { chart } from './compare/chart.js';
import { Missing } from './compare/missing.js';
import { rows } from './compare/rows.js';
import { hardware, line, table } from './compare/table.js';

const [PAGE, CHART] = ['docs/performance.md', 'docs/performance.svg'];
const GENERATED = /(?<=<!-- comparison -->\n)[^]*(?=<!-- \/comparison -->)/;

function positive(text) {
  if (!(Number(text) > 0)) throw new InvalidArgumentError('It must be a number above 0.');
  return Number(text);
}

program
  .name('npm run bench -- compare')
  .addArgument(new Argument('[rows...]', 'only these rows').choices(rows.map(({ id }) => id)))
  .option('--repeats <n>', 'how often each is measured', positive, 5)
  .option('--seconds <s>', 'how long each load on a broker lasts', positive, 1.5)
  .option('--write', `put the table and the chart into ${PAGE}`)
  .parse();
const { repeats, seconds, write } = program.opts();
const chosen = rows.filter(({ id }) => program.args.length === 0 || program.args.includes(id));

// A signal would skip the 'exit' listeners, which end the brokers.
for (const signal of ['SIGINT', 'SIGTERM']) process.on(signal, () => process.exit(1));

const outcomes = [];
for (const row of chosen) {
  console.error(`${row.work} (${row.id}). Target: ${row.target}`);
  try {
    const results = await row.run({ repeats, seconds });
    for (const result of results) console.error(`  ${line(result)}`);
    outcomes.push({ ...row, results });
  } catch (error) {
    console.error(error instanceof Missing ? `  Skipped. ${error.message}` : `  Failed. ${error.stack}`);
    if (!(error instanceof Missing)) process.exitCode = 1;
  }
}

const report = `${table(outcomes)}\n\nMedians of ${repeats}, on ${hardware()}.\n`;
console.log(`\n${report}`);
if (write && outcomes.length < rows.length) {
  console.error(`${PAGE} was not changed, since not every row has a result.`);
  process.exitCode = 1;
} else if (write) {
  const section = `\n![Each result against its target](performance.svg)\n\n${report}\n`;
  writeFileSync(CHART, chart(outcomes));
  writeFileSync(
    PAGE,
    readFileSync(PAGE, 'utf8').replace(GENERATED, () => section),
  );
}
