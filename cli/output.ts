import { once } from 'node:events';
import { stripVTControlCharacters } from 'node:util';

export const EXIT = { done: 0, badInput: 1, badUsage: 2 } as const;
export const STOP_SIGNALS = ['SIGINT', 'SIGTERM'] as const;

/** The command was typed wrongly, whatever its files hold. */
export class UsageError extends Error {}

/** Returns to the start of the line and erases it, which removes a progress bar. */
export const CLEAR_LINE = '\r\x1b[K';

/** Anything that is no result. It may quote a file, which must not be able to steer the terminal. */
export function say(message: string): void {
  process.stderr.write(`${process.stderr.isTTY ? CLEAR_LINE : ''}${stripVTControlCharacters(message)}\n`);
}

/** Says why the command failed. `serve` puts its log in this place. */
export const failures = { report: say };

/** Results. It waits for a slow reader, so that they do not pile up in memory. */
export async function print(lines: readonly string[]): Promise<void> {
  if (!lines.length) return;
  if (process.stdout.isTTY && process.stderr.isTTY) process.stderr.write(CLEAR_LINE);
  if (!process.stdout.write(`${lines.join('\n')}\n`)) await once(process.stdout, 'drain');
}

/** `tocsin backtest ... | head` is no failure. */
export function endQuietlyOnClosedPipe(): void {
  process.stderr.on('error', () => {});
  process.stdout.on('error', (error: NodeJS.ErrnoException) => {
    if (error.code === 'EPIPE') process.exit();
    say(`The results cannot be written: ${error.message}.`);
    process.exit(EXIT.badInput);
  });
}
