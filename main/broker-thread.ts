/** The broker, on a thread of its own, so that a busy broker never stalls menus and windows. */
import { parentPort, workerData, type MessagePort } from 'node:worker_threads';
import { messageOf, serveApi, type Api } from '../sdk/api/index.ts';
import { ADMIN, startBroker, type LogSink } from '../broker/index.ts';
import { builtIn } from '../meta-services/index.ts';
import { trustSystemAuthorities } from './authorities.ts';
import type { BrokerOptions, FromThread, ToThread } from './thread-messages.ts';

const parent = parentPort!;
const tell = (message: FromThread): void => parent.postMessage(message);
/** For whoever starts the app in a terminal. A fault of the store is told nowhere else. */
const log: LogSink = ({ level, service, message }) => {
  if (level === 'error') console.error(service ? `${service}: ${message}` : message);
};

function serve(api: Api, port: MessagePort): void {
  const wire = serveApi(api, (text) => port.postMessage(text));
  port.on('close', () => wire.close());
  port.on('message', (text: string) => {
    try {
      wire.receive(text);
    } catch {
      port.close();
    }
  });
}

async function run(options: BrokerOptions): Promise<void> {
  trustSystemAuthorities();
  const broker = await startBroker({ ...options, loaders: [builtIn], ownsProcess: true, log });
  parent.on('message', (message: ToThread) => {
    if (message.kind === 'connect') serve(broker.api.as(ADMIN), message.port);
    else void broker.stop().then(() => tell({ kind: 'stopped' }));
  });
  tell({ kind: 'ready', token: broker.token });
}

run(workerData as BrokerOptions).catch((error: unknown) => tell({ kind: 'failed', message: messageOf(error) }));
