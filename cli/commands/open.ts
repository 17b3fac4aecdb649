import { resolve } from 'node:path';
import type { Command } from 'commander';
import { quote, suggest } from '../../engine/language/words.ts';
import { runDesktopApp } from '../electron.ts';
import type { BrokerFlags } from '../flags.ts';
import { UsageError, say } from '../output.ts';
import { readBrokerFlags } from '../settings.ts';

export async function run(flags: BrokerFlags, program: Command): Promise<void> {
  const [word] = program.args;
  if (word !== undefined) {
    const commands = program.commands.map((command) => command.name());
    throw new UsageError(`There is no command ${quote(word)}. ${suggest(word, commands)}`);
  }
  // A malformed --set is better refused here than in a window.
  readBrokerFlags(flags, '');
  const { applyConfig, ...valued } = flags;
  const given = { ...valued, ...(flags.data !== undefined && { data: resolve(flags.data) }) };
  const outcome = await runDesktopApp([
    ...Object.entries(given).flatMap(([name, values]) => [values].flat().map((value) => `--${name}=${value}`)),
    ...(applyConfig ? ['--apply-config'] : []),
  ]);
  if ('status' in outcome) return void (process.exitCode = outcome.status);
  say(`${outcome.reason}, so the console is served for a browser instead.`);
  const serve = await import('./serve.ts');
  await serve.run(flags);
}
