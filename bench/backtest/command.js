import { spawnSync } from 'node:child_process';

/** The command reports its own peak as it ends, so that no sampling can miss it. */
const REPORT = `data:text/javascript,${encodeURIComponent(`
  import { writeSync } from 'node:fs';
  import { isMainThread } from 'node:worker_threads';
  if (isMainThread) process.on('exit', () => writeSync(3, String(process.resourceUsage().maxRSS)));
`)}`;

/** Runs the built `tocsin backtest`, and throws unless it read this many records. */
export function backtest(args, records) {
  const began = performance.now();
  const { stderr, output } = spawnSync(process.execPath, ['--import', REPORT, 'dist/cli.cjs', 'backtest', ...args], {
    stdio: ['ignore', 'ignore', 'pipe', 'pipe'],
    encoding: 'utf8',
  });
  const ms = performance.now() - began;
  const summary = /^([\d,]+) records? read, ([\d,]+) moved .* ([\d,]+) match/m.exec(stderr);
  const [read, moved, matches] = summary?.slice(1).map((count) => Number(count.replaceAll(',', ''))) ?? [];
  if (read !== records) throw new Error(`${records} records should have been read.\n${stderr.slice(-2000)}`);
  return { ms, moved, matches, peakMiB: Math.round(Number(output[3]) / 1024) };
}
