import type { Broker } from './broker.ts';

/**
 * For the program that owns the process: an uncaught error from a plug-in fails that plug-in and nothing else. Any other
 * goes to the handlers that were there before, or ends the process as usual.
 */
export function survivePluginErrors(broker: Broker): void {
  const others = process.listeners('uncaughtException');
  process.removeAllListeners('uncaughtException').on('uncaughtException', (error, origin) => {
    if (broker.blame(error)) return;
    if (!others.length) throw error;
    for (const handle of others) handle(error, origin);
  });
}
