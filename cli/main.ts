import { CommanderError } from 'commander';
import { EXIT, UsageError, endQuietlyOnClosedPipe, failures } from './output.ts';
import { program } from './program.ts';

function fail(error: unknown): never {
  // Commander has printed its own message, or the help that was asked for.
  if (error instanceof CommanderError) process.exit(error.exitCode === 0 ? EXIT.done : EXIT.badUsage);
  const message = error instanceof Error ? error.message : String(error);
  // By name, because the class would bring the whole API with it into every start.
  const isRefusal = error instanceof UsageError || (error instanceof Error && error.name === 'TocsinError');
  if (isRefusal) failures.report(message);
  else if (process.env.TOCSIN_DEBUG) console.error(error);
  else failures.report(`Tocsin failed: ${message}. Set TOCSIN_DEBUG=1 to see where.`);
  process.exit(error instanceof UsageError ? EXIT.badUsage : EXIT.badInput);
}

process.on('uncaughtException', fail);
endQuietlyOnClosedPipe();
program.parseAsync().catch(fail);
