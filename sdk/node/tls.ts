import type { Socket } from 'node:net';
import { z } from 'zod';
import type { BrokerContext } from '../service.ts';
import { isLoopback } from './address.ts';
import { listen, type Endpoint, type Listener } from './listen.ts';

/** The `tls` setting of a listener, whose encrypted port is `port` unless another is given. */
// eslint-disable-next-line @typescript-eslint/explicit-function-return-type -- it is the schema below, spelt out again
export function tlsSetting(port: number) {
  return z
    .strictObject({
      port: z.int().min(0).max(65_535).default(port).describe('The encrypted port'),
      cert: z.string().describe('The PEM file of the certificate chain'),
      key: z.string().describe('The PEM file of the private key'),
      plainHost: z.string().optional().describe('The IP address of the plain port. Without it, loopback'),
      ca: z.string().optional().describe("The PEM file of the authorities that sign clients' certificates"),
      clientCertificate: z
        .enum(['required', 'optional'])
        .optional()
        .describe('With ca: whether a client must show one. Without this, it must'),
      certificateAsAccount: z
        .boolean()
        .optional()
        .describe("With ca: a client is signed in as the account that its certificate's common name names"),
    })
    .refine(({ ca, clientCertificate, certificateAsAccount }) => ca || !(clientCertificate ?? certificateAsAccount), {
      path: ['ca'],
      error: "Clients' certificates need an authority to be checked against. Give its PEM file",
    })
    .optional()
    .describe('Opens a further port, which is encrypted');
}
type TlsSetting = NonNullable<z.output<ReturnType<typeof tlsSetting>>>;

/** Where a listener's plain port is. With TLS, `host` is the encrypted port's. */
export function plainHostOf({ host, tls }: { host: string; tls?: TlsSetting | undefined }): string {
  return tls?.plainHost ?? (!tls || isLoopback(host) ? host : '127.0.0.1');
}

const certified = new WeakMap<Socket, string>();

/** The account that a client's verified certificate names, on a listener where that signs it in. */
export const certifiedNameOf = (socket: Socket): string | undefined => certified.get(socket);

const endsOf = (socket: Socket): string => `${socket.remoteAddress} ${socket.remotePort} ${socket.localAddress}`;

/** As {@link listen}, on the port that `tls` names. `admit` is given each connection after its handshake. */
export async function listenWithTls(
  context: BrokerContext,
  endpoint: Omit<Endpoint, 'port'> & { maxConnections: number; tls: TlsSetting },
  admit: (socket: Socket) => void,
): Promise<Listener> {
  // The listener holds the TCP sockets, and Node does not say which of them is under a TLS one.
  const byEnds = new Map<string, Socket>();
  const beneath = new WeakMap<Socket, Socket | undefined>();
  const { createTlsServer } = await import('./tls-server.ts');
  const server = await createTlsServer(context, endpoint.tls, (socket) => {
    // A certificate with several common names gives a list, and names no account.
    const name = endpoint.tls.certificateAsAccount && socket.authorized && socket.getPeerCertificate().subject?.CN;
    if (typeof name === 'string') certified.set(socket, name);
    beneath.set(socket, byEnds.get(endsOf(socket)));
    admit(socket);
  });
  server.prependListener('connection', (socket: Socket) => {
    const ends = endsOf(socket);
    byEnds.set(
      ends,
      socket.on('close', () => byEnds.get(ends) === socket && byEnds.delete(ends)),
    );
  });
  const listener = await listen(context, server, {
    ...endpoint,
    port: endpoint.tls.port,
    setting: 'the setting tls.port',
  });
  return { port: listener.port, linger: (socket) => listener.linger(beneath.get(socket) ?? socket) };
}
