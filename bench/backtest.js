// Backtests on made-up files, which are removed afterwards.
//   npm run bench -- backtest [RECORDS]               how long events wait while the broker reads one
//   npm run bench -- backtest growth [RECORDS] [KIND] how much longer one ten times as large takes
//   npm run bench -- backtest large [MEGABYTES] [csv] the memory that a very large one takes
import { growth } from './backtest/growth.js';
import { large } from './backtest/large.js';
import { pauses } from './backtest/pauses.js';
import { inScratchFolder } from './support/tocsin.js';

const given = process.argv.slice(2);
const named = new Map(Object.entries({ growth, large })).get(given[0]);
const [size, ...rest] = named ? given.slice(1) : given;
await inScratchFolder((folder) => (named ?? pauses)(folder, size && Number(size), ...rest));
