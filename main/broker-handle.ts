import { MessageChannel, Worker, type MessagePort } from 'node:worker_threads';
import { messageOf } from '../sdk/api/index.ts';
import type { BrokerOptions, FromThread, ToThread } from './thread-messages.ts';

const STOP_TIMEOUT = 10_000;

/** The broker's thread, as the main process sees it. */
export interface BrokerHandle {
  token: string;
  /** A new wire to the API, with the admin's rights. */
  connect(): MessagePort;
  stop(): Promise<void>;
}

/** Rejects with a message for the user if the broker cannot start. `crashed` is for a fault after that. */
export function startBrokerThread(
  script: string,
  options: BrokerOptions,
  crashed: (message: string) => void,
): Promise<BrokerHandle> {
  const worker = new Worker(script, { workerData: options });

  function connect(): MessagePort {
    const { port1, port2 } = new MessageChannel();
    worker.postMessage({ kind: 'connect', port: port2 } satisfies ToThread, [port2]);
    return port1;
  }

  async function stop(): Promise<void> {
    worker.postMessage({ kind: 'stop' } satisfies ToThread);
    await new Promise((resolve) => {
      worker.once('message', resolve).once('exit', resolve);
      setTimeout(resolve, STOP_TIMEOUT);
    });
    await worker.terminate();
  }

  return new Promise((resolve, reject) => {
    worker.once('error', reject).once('message', (message: FromThread) => {
      if (message.kind === 'failed') reject(new Error(message.message));
      if (message.kind !== 'ready') return;
      worker.on('error', (error) => crashed(messageOf(error)));
      resolve({ token: message.token, connect, stop });
    });
  });
}
