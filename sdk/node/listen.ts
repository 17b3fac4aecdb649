import { once } from 'node:events';
import { isIP, type AddressInfo, type Server, type Socket } from 'node:net';
import { z } from 'zod';
import { quote } from '../../engine/contracts/index.ts';
import { ConflictError, ForbiddenError, InputError, UnavailableError, messageOf } from '../api/index.ts';
import type { BrokerContext } from '../service.ts';
import { isLoopback } from './address.ts';

/** How long a connection may take to say its last words. */
const LINGER = 2000;

export interface Endpoint {
  /** The protocol's short name, which is also the flag that sets its port: `http` for `--http`. */
  name: string;
  host: string;
  port: number;
  /** The setting that holds the port, where no flag does. */
  setting?: string;
}

export interface Listener {
  /** The one that it got, which matters when it asked for 0. */
  readonly port: number;
  /** Gives a connection a moment to close by itself, and then closes it. A stop neither cuts that short nor waits. */
  linger(socket: Socket): void;
}

/** The settings that every listener has. Extend it with the protocol's own. */
export function listenerSettings(
  port: number,
): z.ZodObject<
  { port: z.ZodDefault<z.ZodInt>; host: z.ZodDefault<z.ZodString>; maxConnections: z.ZodDefault<z.ZodInt> },
  z.core.$strict
> {
  return z.strictObject({
    port: z.int().min(0).max(65_535).default(port).describe('0 picks a free one'),
    host: z.string().default('127.0.0.1').describe('The IP address to listen on'),
    maxConnections: z.int().min(1).default(20_000).describe('Further connections are closed at once'),
  });
}

/** The IP address to bind, if it is safe to. For a listener that is no TCP server, such as UDP; {@link listen} calls it itself. */
export function addressToBind({ name, host }: Endpoint, hasAccounts: boolean): string {
  const address = host === 'localhost' ? '127.0.0.1' : host;
  const refusal = `${name.toUpperCase()} cannot listen on ${quote(host)}`;
  if (!isIP(address)) {
    throw new InputError(
      `${refusal}: that is not an IP address. Set host to one of this computer's, such as 127.0.0.1.`,
    );
  }
  if (!hasAccounts && !isLoopback(address)) {
    throw new ForbiddenError(
      `${refusal}: other computers could reach it, and there are no accounts. Create an account first, or set host to 127.0.0.1.`,
    );
  }
  return address;
}

/** Puts the system's refusal to bind into words. */
export function explainBindError(error: unknown, { name, host, port, setting }: Endpoint): Error {
  const refusal = `${name.toUpperCase()} cannot listen on port ${port} of ${host}`;
  const another = `pick another port with ${setting ?? `--${name} PORT`} (0 picks a free one)`;
  switch ((error as NodeJS.ErrnoException).code) {
    case 'EADDRINUSE':
      return new ConflictError(`${refusal}: the port is in use. Stop the program that has it, or ${another}.`);
    case 'EACCES':
    case 'EPERM':
      return new ForbiddenError(`${refusal}: this user has no permission to. Ports below 1024 need it, so ${another}.`);
    case 'EADDRNOTAVAIL':
    case 'EAFNOSUPPORT':
      return new InputError(`${refusal}: this computer has no such address. Set host to one that it has.`);
    default:
      return new UnavailableError(`${refusal}: ${messageOf(error)}. Try again, or ${another}.`);
  }
}

/** Starts a TCP server, of any protocol. It closes, with all its connections, when the service stops. */
export async function listen(
  context: BrokerContext,
  server: Server,
  endpoint: Endpoint & { maxConnections: number },
): Promise<Listener> {
  const host = addressToBind(endpoint, context.broker.hasAccounts);
  const sockets = new Set<Socket>();
  const refused = context.counter('refused_connections', 'Connections closed at once, at the limit on connections');
  function forget(this: Socket): void {
    sockets.delete(this);
  }
  server.maxConnections = endpoint.maxConnections;
  server.on('drop', () => refused.add());
  server.on('connection', (socket: Socket) => sockets.add(socket.on('close', forget)));

  try {
    await once(server.listen({ host, port: endpoint.port, backlog: 4096 }), 'listening');
  } catch (error) {
    throw explainBindError(error, endpoint);
  }
  // Such as running out of file descriptors, which passes.
  server.on('error', (error) => context.log.warn(`A connection could not be accepted: ${error.message}`));
  context.own({
    dispose() {
      server.close();
      for (const socket of sockets) socket.destroy();
    },
  });

  return {
    port: (server.address() as AddressInfo).port,
    linger(socket) {
      if (!sockets.delete(socket)) return;
      const timer = context.clock.after(LINGER, () => socket.destroy());
      socket.once('close', () => timer.dispose());
    },
  };
}
