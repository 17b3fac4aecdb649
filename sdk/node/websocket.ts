import { isUtf8 } from 'node:buffer';
import { createServer, type IncomingMessage } from 'node:http';
import type { Socket } from 'node:net';
import { WebSocketServer, type WebSocket } from 'ws';
import { ForbiddenError, messageOf } from '../api/index.ts';
import type { BrokerAccess } from '../service.ts';
import type { Transport } from './connection.ts';
import { TrustedProxies } from './forwarded.ts';
import { certifiedNameOf } from './tls.ts';
import { WebGuard } from './web-guard.ts';

export interface WebSocketOptions {
  /** The subprotocols that it speaks, the most wanted first. */
  protocols: string[];
  /** Sends text frames wherever the bytes are UTF-8, for clients that expect text. Otherwise all are binary. */
  text?: boolean;
  maxMessageBytes: number;
}

type Connect = (transport: Transport) => { receive: (chunk: Buffer) => void; closed: () => void };

/** Takes sockets that began with an HTTP request through the WebSocket handshake. */
export class WebSocketEntrance {
  private readonly http = createServer();
  private readonly upgraded = new WeakMap<Socket, () => void>();

  constructor(
    broker: Pick<BrokerAccess, 'hasAccounts'>,
    settings: { host: string; origins: readonly string[]; trustedProxies?: readonly string[] },
    private readonly options: WebSocketOptions,
    private readonly linger: (socket: Socket) => void,
    private readonly connect: Connect,
  ) {
    const guard = new WebGuard(settings);
    const proxies = new TrustedProxies(settings.trustedProxies ?? []);
    const server = new WebSocketServer({
      noServer: true,
      clientTracking: false,
      maxPayload: options.maxMessageBytes,
      handleProtocols: (offered) => options.protocols.find((protocol) => offered.has(protocol)) ?? false,
    });
    this.http.on('request', (_request, response) => {
      response.writeHead(426, { upgrade: 'websocket', connection: 'close', 'content-type': 'text/plain' });
      response.end(`This port takes WebSockets with the subprotocol ${options.protocols[0]}, not web pages.\n`);
    });
    this.http.on('upgrade', (request: IncomingMessage, socket: Socket, head: Buffer) => {
      try {
        guard.check(request.headers);
        // Until there are accounts, whoever comes from loopback gets in, and a proxy's clients all seem to.
        if (!broker.hasAccounts && proxies.isRelayed(request))
          throw new ForbiddenError('This came through a proxy, and there are no accounts. Create an account first.');
      } catch (error) {
        return linger(
          socket.end(
            `HTTP/1.1 403 Forbidden\r\nConnection: close\r\nContent-Type: text/plain\r\n\r\n${messageOf(error)}\n`,
          ),
        );
      }
      server.handleUpgrade(request, socket, head, (webSocket) =>
        this.open(webSocket, socket, proxies.clientOf(request)),
      );
    });
  }

  /** `first` is what has been read from the paused socket so far. */
  admit(socket: Socket, first: Buffer, upgraded: () => void): void {
    if (socket.destroyed) return;
    this.upgraded.set(socket, upgraded);
    socket.unshift(first);
    this.http.emit('connection', socket);
    socket.resume();
  }

  private open(webSocket: WebSocket, socket: Socket, address: string): void {
    this.upgraded.get(socket)?.();
    const { receive, closed } = this.connect({
      name: 'encrypted' in socket ? 'wss' : 'ws',
      address,
      certifiedName: certifiedNameOf(socket),
      send: (bytes, sent) => webSocket.send(bytes, { binary: !(this.options.text && isUtf8(bytes)) }, sent),
      pause: () => webSocket.pause(),
      resume: () => webSocket.resume(),
      end: () => {
        webSocket.resume();
        webSocket.close();
        this.linger(socket);
      },
      destroy: () => webSocket.terminate(),
    });
    webSocket
      .on('message', receive)
      .on('close', closed)
      .on('error', () => this.linger(socket));
  }
}
