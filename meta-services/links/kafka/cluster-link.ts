import {
  Forwarder,
  Line,
  RecurringFault,
  type BrokerContext,
  type Dialling,
  type LinkPeer,
  type TocsinEvent,
} from '../../../sdk/internal.ts';
import { Intake } from './intake.ts';
import { hasCrossed } from './mapping.ts';
import { dialOutlet } from './outlet.ts';
import { Positions, type Position } from './positions.ts';
import { nameOf, type Cluster } from './settings.ts';

/** What the clusters of one service share. */
export interface Shared {
  readonly positions: Map<string, Position>;
  /** Connections that are being closed. */
  readonly leaving: Set<Promise<void>>;
}

/** One Kafka cluster. Each direction has a connection of its own, so a fault in one leaves the other running. */
export class ClusterLink {
  private readonly lines: Line[] = [];
  private readonly intake: Intake | undefined;
  private readonly outgoing: Forwarder | undefined;

  constructor(
    private readonly context: BrokerContext,
    private readonly cluster: Cluster,
    private readonly shared: Shared,
  ) {
    const { broker, log } = context;
    const name = nameOf(cluster);
    const source = `kafka:${name}`;
    const session = broker.openSession({ source });
    if (cluster.in.length) {
      const positions = new Positions(broker.storage, shared.positions, `${name} ${cluster.group}`);
      const intake = (this.intake = new Intake(context, cluster, session, positions));
      this.keepUp(`Consuming from ${name}`, (dialling) => intake.dial(dialling));
    }
    if (!cluster.out.length) return;
    const refusals = new RecurringFault(
      log,
      context.counter('refused_events', 'Events that Kafka would not take'),
      name,
    );
    const looped = context.counter('looped', 'Events left out because this broker had produced them before');
    const outgoing = (this.outgoing = new Forwarder(context, { kind: 'kafka', name, refusals }));
    let last: TocsinEvent | undefined;
    function receive(event: TocsinEvent): void {
      // What came in never goes back, and what two filters cover is stored once.
      if (event.source === source || event === last) return;
      if (hasCrossed((last = event), broker.mesh.id)) looped.add();
      else outgoing.add(event);
    }
    for (const { topic } of cluster.out) session.subscribe({ topic, durable: true, receive });
    this.keepUp(`Producing to ${name}`, (dialling) => dialOutlet(cluster, outgoing, broker.mesh.id, dialling));
  }

  describe(): LinkPeer {
    const { cluster, lines, intake, outgoing } = this;
    const { state, error } =
      lines.find((line) => line.state === 'down') ?? lines.find((line) => line.state !== 'up') ?? lines[0]!;
    return {
      ...{ name: nameOf(cluster), kind: 'kafka', address: cluster.servers.join(', '), state, error },
      ...{ received: intake?.received ?? 0, ...(outgoing?.counts ?? { sent: 0, waiting: 0 }) },
      carries: [
        ...cluster.in.map((topic) => `in: ${topic}`),
        ...cluster.out.map(({ topic, to }) => `out: ${topic} to ${to}`),
      ],
    };
  }

  private keepUp(subject: string, dial: (dialling: Dialling) => () => Promise<void>): void {
    const { leaving } = this.shared;
    this.lines.push(
      new Line(this.context, subject, (dialling) => {
        const close = dial(dialling);
        let closed: Promise<void> | undefined;
        return {
          dispose: () => void (closed || leaving.add((closed = close().finally(() => leaving.delete(closed!))))),
        };
      }),
    );
  }
}
