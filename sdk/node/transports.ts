import { createServer, type Socket } from 'node:net';
import type { z } from 'zod';
import { messageOf } from '../api/index.ts';
import type { BrokerContext } from '../service.ts';
import { Connection, afterRead, type Peer, type Transport } from './connection.ts';
import { trustedProxiesSetting } from './forwarded.ts';
import { listen, listenerSettings } from './listen.ts';
import { certifiedNameOf, listenWithTls, plainHostOf, tlsSetting } from './tls.ts';
import { Tunnel, acceptTunnels, type Sorter } from './tunnel.ts';
import { originsSetting } from './web-guard.ts';
import type { WebSocketEntrance, WebSocketOptions } from './websocket.ts';

/** How long a client may stay connected without a word. */
const FIRST_BYTE_TIMEOUT = 30_000;
/** "GET", with which a WebSocket begins and no protocol that shares its port does. */
const LETTER_G = 0x47;

/** The settings of a protocol that runs over TCP, TLS and WebSocket. Extend it with the protocol's own. */
// eslint-disable-next-line @typescript-eslint/explicit-function-return-type -- it is the schema below, spelt out again
export function transportSettings(port: number, tlsPort: number) {
  return listenerSettings(port).extend({
    origins: originsSetting,
    trustedProxies: trustedProxiesSetting,
    tls: tlsSetting(tlsPort),
  });
}
type AllSettings = z.output<ReturnType<typeof transportSettings>>;
/** A protocol that takes no WebSockets has no proxies to name. */
export type TransportSettings = Omit<AllSettings, 'trustedProxies'> & Partial<Pick<AllSettings, 'trustedProxies'>>;

export interface TransportOptions {
  /** The protocol's short name. Its TLS port is reported as that with an `s`. */
  name: string;
  /** With this, a client may also open a WebSocket, on any path of the same ports. */
  webSocket?: WebSocketOptions;
  /** For a protocol whose server speaks first, or whose clients may stay silent. It rules out WebSockets. */
  atOnce?: boolean;
  /** For a protocol that keeps something for its clients: in a cluster, which of them the steward must serve. */
  atSteward?: 'all' | (() => Sorter);
  /** The same for one that is started in shards too. Its sorter gives the name whose shard must serve a client. */
  inShard?: () => Sorter;
  accept(connection: Connection): Peer;
}

class SocketTransport implements Transport {
  readonly address: string;
  readonly certifiedName: string | undefined;

  constructor(
    readonly name: 'tcp' | 'tls',
    private readonly socket: Socket,
    private readonly linger: (socket: Socket) => void,
  ) {
    this.address = socket.remoteAddress ?? '';
    this.certifiedName = certifiedNameOf(socket);
  }

  send(bytes: Buffer, sent: () => void): void {
    this.socket.write(bytes, sent);
  }

  pause(): void {
    this.socket.pause();
  }

  resume(): void {
    this.socket.resume();
  }

  end(): void {
    // Reading goes on, since closing with unread bytes resets the connection and loses our last words.
    this.linger(this.socket.resume().end());
  }

  destroy(): void {
    this.socket.destroy();
  }
}

const ignore = (): void => undefined;

/** Gives each new socket to the protocol, directly or by way of a WebSocket handshake. */
class Entrance {
  private webSockets: Promise<WebSocketEntrance> | undefined;

  private servesAll = false;

  constructor(
    private readonly context: BrokerContext,
    private readonly settings: TransportSettings,
    private readonly options: TransportOptions,
  ) {}

  /** From now on it is where others pass their clients on to. */
  takeTunnels(): void {
    this.servesAll = true;
    acceptTunnels(this.context.broker.cluster!, this.connect);
  }

  admit(socket: Socket, name: 'tcp' | 'tls'): void {
    // Every error is followed by a close, which is all that a protocol needs to know.
    socket.on('error', ignore).setNoDelay(true);
    if (this.options.atOnce) return void this.open(socket, name);
    const timer = this.context.clock.after(FIRST_BYTE_TIMEOUT, () => socket.destroy());
    const giveUp = (): void => timer.dispose();
    const begin = (): void => {
      timer.dispose();
      socket.off('close', giveUp);
    };
    socket.once('close', giveUp).once('data', (first: Buffer) => {
      if (first[0] === LETTER_G && this.options.webSocket) return void this.upgrade(socket.pause(), first, begin);
      begin();
      this.open(socket, name)(first);
    });
  }

  private readonly linger = (socket: Socket): void => {
    const timer = this.context.clock.after(2000, () => socket.destroy());
    socket.once('close', () => timer.dispose());
  };

  private open(socket: Socket, name: 'tcp' | 'tls'): (chunk: Buffer) => void {
    const { receive, closed } = this.connect(new SocketTransport(name, socket, this.linger));
    socket.on('data', receive).on('close', closed);
    return receive;
  }

  private async upgrade(socket: Socket, first: Buffer, upgraded: () => void): Promise<void> {
    // Loaded for the first client that needs it.
    this.webSockets ??= import('./websocket.ts').then(
      ({ WebSocketEntrance }) =>
        new WebSocketEntrance(this.context.broker, this.settings, this.options.webSocket!, this.linger, this.connect),
    );
    (await this.webSockets).admit(socket, first, upgraded);
  }

  private peerFor(connection: Connection): Peer {
    const { context, options } = this;
    const sorter = options.inShard ?? options.atSteward;
    if (!sorter || !context.broker.cluster || this.servesAll) return options.accept(connection);
    return new Tunnel(context, connection, sorter === 'all' ? () => true : sorter(), (each) => options.accept(each));
  }

  private readonly connect = (transport: Transport): { receive: (chunk: Buffer) => void; closed: () => void } => {
    const connection = new Connection(transport);
    const failed = (error: unknown): void => {
      this.context.log.error(`The connection from ${transport.address} failed: ${messageOf(error)}`);
      transport.destroy();
    };
    connection.peer = this.peerFor(connection);
    return {
      receive(chunk) {
        try {
          if (connection.isOpen) connection.peer?.receive(chunk);
          afterRead();
        } catch (error) {
          failed(error);
        }
      },
      closed() {
        try {
          connection.closed();
        } catch (error) {
          failed(error);
        }
      },
    };
  };
}

/** Listens as the settings say, until the service stops. Gives the ports by name. */
export async function serveTransports(
  context: BrokerContext,
  settings: TransportSettings,
  options: TransportOptions,
): Promise<Record<string, number>> {
  const { name } = options;
  const { tls } = settings;
  const entrance = new Entrance(context, settings, options);
  const { cluster } = context.broker;
  if (cluster?.isShard) return (entrance.takeTunnels(), {});
  if (options.atSteward) await cluster?.whenSteward(() => entrance.takeTunnels());
  const server = createServer((socket) => entrance.admit(socket, 'tcp'));
  const { port } = await listen(context, server, { ...settings, name, host: plainHostOf(settings) });
  if (!tls) return { [name]: port };
  const admit = (socket: Socket): void => entrance.admit(socket, 'tls');
  const encrypted = await listenWithTls(context, { ...settings, name: `${name}s`, tls }, admit);
  return { [name]: port, [`${name}s`]: encrypted.port };
}
