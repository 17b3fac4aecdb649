import { Line, type BrokerContext, type Disposable, type LinkPeer, type Session } from '../../../sdk/internal.ts';
import type { Client } from '@stomp/stompjs';
import type { Endpoint } from './configuration.ts';
import { dial, type Login } from './connection.ts';

/** What all the queues of the bus share. */
export interface BusContext {
  readonly context: BrokerContext;
  readonly session: Session;
  readonly login: Login;
  readonly delay: number;
  readonly handlerTimeout: number;
  /** The priority that the settings give a topic, if any. */
  priorityOf(topic: string): number | undefined;
}

/** Keeps an endpoint's connections up. `check` throws if there is no point in connecting yet. */
export function openLines(
  { context, login, delay }: BusContext,
  endpoint: Endpoint,
  use: (client: Client, down: (reason: unknown) => void) => Disposable,
  check?: () => void,
): Line[] {
  const timing = { delay, interval: endpoint.reconnectInterval };
  return Array.from({ length: endpoint.connections }, (_line, index) => {
    const subject = endpoint.connections > 1 ? `${endpoint.name}, connection ${index + 1}` : endpoint.name;
    return new Line(
      context,
      subject,
      (dialling) => (check?.(), dial(endpoint, login, context.clock, dialling, (client) => use(client, dialling.down))),
      timing,
    );
  });
}

export function describeLines(
  { name, url }: Endpoint,
  lines: Line[],
): Pick<LinkPeer, 'name' | 'kind' | 'address' | 'state' | 'error'> {
  const { state, error } =
    lines.find((line) => line.state === 'up') ?? lines.find((line) => line.state === 'down') ?? lines[0]!;
  return { name, kind: 'bus', address: url, state, error };
}
