import { connect, type Socket } from 'node:net';
import { connect as connectTls } from 'node:tls';
import type { ISocketFactory, Kafka as KafkaClient } from 'kafkajs';
import { messageOf } from '../../../sdk/internal.ts';
import { readClientTls } from '../../../sdk/node/internal.ts';
import { Kafka, logLevel } from './library.ts';
import type { Cluster } from './settings.ts';

/** Enough for a change of leader. Past it, the whole connection is made anew. */
export const RETRY = { retries: 3, initialRetryTime: 100, maxRetryTime: 1000 };
const CONNECTION_TIMEOUT = 10_000;
const KEEP_ALIVE = 60_000;
/** How long the servers have to take leave of. It is the network's time, and not the broker's. */
const FAREWELL = 3000;

export interface KafkaFault extends Error {
  /** The protocol's name for it, such as MESSAGE_TOO_LARGE. */
  type?: string;
}

/** KafkaJS wraps an error in one more at each of its levels. */
export function causeOf(error: unknown): KafkaFault {
  if (!(error instanceof Error)) return new Error(messageOf(error));
  return error.cause instanceof Error ? causeOf(error.cause) : error;
}

export function explain(error: unknown): string {
  const { message, name } = causeOf(error);
  return name === 'KafkaJSConnectionClosedError'
    ? 'It closed the connection. If it always does, check the port, and whether it wants TLS or a login.'
    : message;
}

export const faultOf = (what: string, error: unknown): Error => new Error(`${what}: ${explain(error)}`);

/** The sockets of one attempt. KafkaJS cannot be interrupted, so ending them is how an attempt is given up. */
export class Client {
  readonly kafka: KafkaClient;
  isOpen = true;
  private readonly sockets = new Set<Socket>();
  private isCut = false;

  /** `onError` hears what KafkaJS gets over by itself, and only logs. */
  constructor(cluster: Cluster, onError?: (message: string, about: Record<string, unknown>) => void) {
    const { servers, username, password, mechanism, tls = Boolean(username ?? cluster.ca ?? cluster.cert) } = cluster;
    const socketFactory: ISocketFactory = ({ host, port, onConnect }) => {
      if (this.isCut) throw new Error('The connection has been given up.');
      const socket = tls
        ? connectTls({ host, port, ...readClientTls(cluster, host) }, onConnect)
        : connect({ host, port }, onConnect);
      this.sockets.add(socket);
      socket.once('close', () => this.sockets.delete(socket));
      return socket.setNoDelay().setKeepAlive(true, KEEP_ALIVE);
    };
    this.kafka = new Kafka({
      ...{ clientId: 'tocsin', brokers: servers, socketFactory, retry: RETRY, connectionTimeout: CONNECTION_TIMEOUT },
      sasl: username ? { mechanism: mechanism as 'plain', username, password: password! } : undefined,
      logLevel: logLevel.ERROR,
      logCreator:
        () =>
        ({ log }) =>
          onError?.(log.message, log),
    });
  }

  /** Never rejects. */
  async close(farewell: () => Promise<unknown>): Promise<void> {
    this.isOpen = false;
    let timer: NodeJS.Timeout | undefined;
    await Promise.race([farewell().catch(() => undefined), new Promise((end) => (timer = setTimeout(end, FAREWELL)))]);
    clearTimeout(timer);
    this.isCut = true;
    for (const socket of this.sockets) socket.destroy(new Error('The connection has been given up.'));
  }
}
