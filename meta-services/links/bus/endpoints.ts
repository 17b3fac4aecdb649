import { Line, topicMatches, type BrokerContext, type LinkPeer } from '../../../sdk/internal.ts';
import type { Endpoint } from './configuration.ts';
import { dial, type Use } from './connection.ts';
import type { Settings } from './settings.ts';

export interface BusContext {
  /** The consumer's or producer's own. */
  readonly context: BrokerContext<Settings>;
  /** Milliseconds before it first connects. */
  readonly delay: number;
}

/** The priority that the settings give a topic, if any. */
export const priorityOf = ({ context }: BusContext, topic: string): number | undefined =>
  context.settings.priorities.find((each) => topicMatches(each.topic, topic))?.priority;

/** Keeps an endpoint's connections up. `check` throws if there is no point in connecting yet. */
export function openLines(
  { context, delay }: BusContext,
  endpoint: Parameters<typeof dial>[0],
  use: Use,
  check?: () => void,
): Line[] {
  const timing = { delay, interval: endpoint.reconnectInterval };
  return Array.from({ length: endpoint.connections }, (_line, index) => {
    const subject = endpoint.connections > 1 ? `${endpoint.name}, connection ${index + 1}` : endpoint.name;
    return new Line(context, subject, (dialling) => (check?.(), dial(endpoint, context, dialling, use)), timing);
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
