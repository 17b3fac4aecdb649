/** What the main process and the broker's thread say to each other. The API itself travels on ports of its own. */
import type { MessagePort } from 'node:worker_threads';
import type { Chosen } from '../cli/settings.ts';

export type BrokerOptions = Chosen & { dataDir: string };

export type ToThread = { kind: 'connect'; port: MessagePort } | { kind: 'stop' };
export type FromThread = { kind: 'ready'; token: string } | { kind: 'failed'; message: string } | { kind: 'stopped' };
