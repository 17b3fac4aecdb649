import {
  InputError,
  LimitError,
  RecurringFault,
  every,
  messageOf,
  plural,
  type BrokerContext,
  type TocsinEvent,
} from '../../../sdk/internal.ts';
import { EdgeNode, ITSELF, type Host, type Settings } from './edge-node.ts';
import { readPayload } from './payload.ts';

const ONLINE = 'online';
const MAX_NODES = 100_000;
const SWEEP = 60_000;
const TOPIC = /^spBv1\.0\/([^/]+)\/(?:(NBIRTH|NDATA|NDEATH)\/([^/]+)|(DBIRTH|DDATA|DDEATH)\/([^/]+)\/([^/]+))$/;
/** What hosts say, to edge nodes and to each other. */
const FROM_A_HOST = /^spBv1\.0\/(?:STATE\/[^/]+$|[^/]+\/[ND]CMD\/)/;

/** A host application that is not the primary one: it listens, and publishes no STATE. */
export async function startHost(context: BrokerContext<Settings>): Promise<void> {
  const { broker, clock, log } = context;
  const session = broker.openSession({ source: 'sparkplug' });
  const unread = context.counter('unread', 'Messages that could not be read, wholly or in part');
  const refusals = new RecurringFault(
    log,
    context.counter('refused_events', 'Events that the broker did not take'),
    'An event',
  );
  const host: Host = {
    context,
    gaps: context.counter('gaps', "Times that an edge node's sequence number showed a missing message"),
    requests: context.counter('rebirths', 'Requests for a rebirth'),
    metrics: 0,
    publish(event) {
      try {
        session.publish(event)?.catch(refusals.report);
      } catch (error) {
        refusals.report(error);
      }
    },
    remember: (id, online) =>
      online.length ? broker.storage.put(ONLINE, id, online) : broker.storage.delete(ONLINE, id),
  };
  const nodes = new Map<string, EdgeNode>();
  const add = (id: string, online?: string[]): EdgeNode => {
    const [group, node] = id.split('/');
    return nodes.set(id, new EdgeNode(host, group!, node!, online)).get(id)!;
  };

  function read({ topic, body }: TocsinEvent): string[] {
    const [, group, ofNode, node, ofDevice, parent, device] = TOPIC.exec(topic) ?? [];
    if (!group || device === ITSELF)
      throw new InputError(
        `Sparkplug's topics are spBv1.0/GROUP/NDATA/NODE, spBv1.0/GROUP/DDATA/NODE/DEVICE and the like, and no device is called ${ITSELF}.`,
      );
    const [id, payload] = [`${group}/${node ?? parent}`, readPayload(body, broker.limits.maxRequestBytes)];
    if (!nodes.has(id) && nodes.size >= MAX_NODES)
      throw new LimitError(`There can be ${plural(MAX_NODES, 'edge node')} at most.`);
    return (nodes.get(id) ?? add(id)).take(ofNode ?? ofDevice!, device ?? ITSELF, payload);
  }

  function receive(event: TocsinEvent): void {
    if (FROM_A_HOST.test(event.topic)) return;
    let faults: string[];
    try {
      faults = read(event);
    } catch (error) {
      faults = [messageOf(error)];
    }
    if (!faults.length) return;
    unread.add();
    const more = faults.length > 1 ? ` So ${faults.length > 2 ? 'are' : 'is'} ${faults.length - 1} more.` : '';
    session.reject({ topic: event.topic, body: event.body }, faults[0] + more);
  }

  const stored = [...(await broker.storage.list<string[]>(ONLINE))].map(([id, online]) => add(id, online));
  session.subscribe({ topic: 'spBv1.0/#', receive });
  let isStopped = false;
  // Only then are the bridges there to carry the requests.
  void broker.opened.then(() => isStopped || stored.forEach((node) => node.resume()));
  context.own(every(clock, SWEEP, () => nodes.forEach((node, id) => node.isIdle && nodes.delete(id))));
  context.own({
    dispose() {
      isStopped = true;
      for (const node of nodes.values()) node.dispose();
    },
  });
}
