import { setMaxListeners } from 'node:events';
import type { Signal } from '../../sdk/internal.ts';

/** For a signal that many wait on at once, which Node would take for a leak. */
export function sharedAbort(): AbortController {
  const controller = new AbortController();
  setMaxListeners(0, controller.signal);
  return controller;
}

/** Resolves once the test is true, which is tried at each change, or the signal has aborted. False for the latter. */
export function until(changed: Signal, test: () => boolean, signal: AbortSignal): Promise<boolean> {
  if (signal.aborted || test()) return Promise.resolve(!signal.aborted);
  return new Promise((resolve) => {
    const end = (): void => {
      listening.dispose();
      signal.removeEventListener('abort', end);
      resolve(!signal.aborted);
    };
    const listening = changed.listen(() => test() && end());
    signal.addEventListener('abort', end);
  });
}
