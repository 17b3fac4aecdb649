import type { IncomingMessage } from 'node:http';
import { setImmediate as nextTurn } from 'node:timers/promises';
import { WebSocketServer, type WebSocket } from 'ws';
import { SOCKET_PROTOCOL, serveApi, type Api } from '../../../sdk/internal.ts';
import type { Site } from './exchange.ts';

/** Close codes: RFC 6455 section 7.4.1, and IANA's registry. */
const GOING_AWAY = 1001;
const POLICY_VIOLATION = 1008;
const TRY_AGAIN_LATER = 1013;

function serve(webSocket: WebSocket, { socket }: IncomingMessage, api: Api, site: Site): void {
  const calls = new Set<Promise<unknown>>();

  function close(code: number, reason: string): void {
    wire.close();
    webSocket.close(code, reason);
    site.linger(socket);
  }

  const watched: Api = {
    call(name, input, signal) {
      const call = api.call(name, input, signal);
      const forget = (): boolean => calls.delete(call);
      calls.add(call);
      call.then(forget, forget);
      return call;
    },
    watch: (...all) => api.watch(...all),
  };
  const wire = serveApi(watched, (text) => {
    if (webSocket.bufferedAmount <= site.context.settings.maxBacklogBytes) return webSocket.send(text);
    site.slowClients.add();
    close(TRY_AGAIN_LATER, 'This client fell too far behind.');
  });

  // One of the open calls may be the one that stops this service, and it is owed its answer.
  async function closeOnceAnswered(): Promise<void> {
    site.linger(socket);
    // That call may not have returned its promise yet; and its answer is sent only after the promise settles.
    await nextTurn();
    await Promise.allSettled(calls);
    await nextTurn();
    close(GOING_AWAY, 'The HTTP protocol has stopped.');
  }
  const stopping = site.stopping.listen(() => void closeOnceAnswered());

  webSocket.on('message', (message: Buffer) => {
    if (webSocket.readyState !== webSocket.OPEN) return;
    try {
      wire.receive(message.toString());
    } catch {
      close(POLICY_VIOLATION, 'A request is a JSON object with a numeric id.');
    }
  });
  // After a bad frame the library has already sent the fitting close code.
  webSocket.on('error', () => site.linger(socket));
  webSocket.on('close', () => {
    stopping.dispose();
    wire.close();
  });
}

/** Completes the handshake of a request that has been let in, and carries `api` over the WebSocket. */
export function openSocket(request: IncomingMessage, head: Buffer, api: Api, site: Site): void {
  new WebSocketServer({
    noServer: true,
    clientTracking: false,
    maxPayload: site.context.broker.limits.maxRequestBytes,
    handleProtocols: (offered) => offered.has(SOCKET_PROTOCOL) && SOCKET_PROTOCOL,
  }).handleUpgrade(request, request.socket, head, (webSocket) => serve(webSocket, request, api, site));
}
