/** A TLS server that checks clients' certificates, and takes up its own renewed one. Imported lazily. */
import { createServer, type Server, type TLSSocket } from 'node:tls';
import { isDeepStrictEqual } from 'node:util';
import { messageOf } from '../api/index.ts';
import { every } from '../clock.ts';
import type { ServiceContext } from '../service.ts';
import { loadCertificates, type Pems } from './certificates.ts';

const HANDSHAKE_TIMEOUT = 30_000;
const RENEWAL_INTERVAL = 10_000;

type Options = Pems & { clientCertificate?: 'required' | 'optional' | undefined };

/** The files are read again by their paths, since a watcher loses a file that is replaced by a rename or a symlink. */
function followRenewals(context: ServiceContext, server: Server, paths: Pems, inUse: Pems): void {
  const { clock, log } = context;
  const refused = context.counter('refused_renewals', 'Changes to the TLS files that could not be used');
  let lastFault: string | undefined;
  let isReading = false;
  async function renew(): Promise<void> {
    const { pems, expires } = await loadCertificates(paths);
    if (!isDeepStrictEqual(pems, inUse)) {
      if (expires <= clock.now()) throw new Error(`The certificate ${paths.cert} has expired. Renew it.`);
      server.setSecureContext((inUse = pems));
      log.info(`The changed TLS files are in use, with the certificate ${paths.cert}.`);
    }
    lastFault = undefined;
  }
  function report(error: unknown): void {
    if (lastFault === messageOf(error)) return;
    lastFault = messageOf(error);
    refused.add();
    log.warn(`${lastFault} The earlier files stay in use.`);
  }
  context.own(
    every(clock, RENEWAL_INTERVAL, () => {
      if (isReading) return;
      isReading = true;
      void renew()
        .catch(report)
        .finally(() => (isReading = false));
    }),
  );
}

export async function createTlsServer(
  context: ServiceContext,
  options: Options,
  admit: (socket: TLSSocket) => void,
): Promise<Server> {
  const { pems } = await loadCertificates(options);
  const requestCert = pems.ca !== undefined;
  const refused = context.counter('refused_handshakes', 'TLS connections refused, as for a missing or bad certificate');
  const refuse = (socket: TLSSocket): void => {
    refused.add();
    socket.destroy();
  };
  const rejectUnauthorized = options.clientCertificate !== 'optional';
  const server = createServer({ ...pems, requestCert, rejectUnauthorized, handshakeTimeout: HANDSHAKE_TIMEOUT })
    // Where a certificate is optional, one that is shown must still be good.
    .on('secureConnection', (socket) =>
      requestCert && !socket.authorized && socket.getPeerX509Certificate() ? refuse(socket) : admit(socket),
    )
    .on('tlsClientError', (_error, socket) => refuse(socket));
  followRenewals(context, server, options, pems);
  return server;
}
