import {
  ConflictError,
  NotFoundError,
  QUEUE_PREFIX,
  formatTime,
  quote,
  type ClientInfo,
  type QueueInfo,
} from '../../../sdk/internal.ts';
import type { Connected } from '../interact/clients.ts';
import type { Rights } from '../interact/rights.ts';
import type { BrokerSession } from '../interact/session.ts';
import type { Kernel } from '../kernel.ts';
import { POINT_TO_POINT } from '../notify/point-to-point.ts';
import type { EventQueue } from '../notify/queue.ts';
import { originOf, resendDeadLetters } from '../notify/resend.ts';
import { detailOf } from './event-views.ts';
import type { Caller, CallsOf } from './handlers.ts';

type Parts = Pick<Kernel, 'clients' | 'pipeline' | 'pointToPoint' | 'queues'>;

const MOST_INTERESTS = 20;

function clientInfo({ id, since, client: { protocol, address }, session }: Connected<BrokerSession>): ClientInfo {
  const { source, principal } = session.info;
  const interests = [...new Set(session.interests.values())].slice(0, MOST_INTERESTS);
  return {
    id,
    source,
    protocol,
    address,
    user: principal?.name ?? '',
    since: formatTime(since),
    published: session.published,
    dropped: session.droppedCount,
    interests,
  };
}

function queueInfo({
  options: { kind, name, durable },
  size,
  backlog,
  held,
  consumers,
  counts,
}: EventQueue): QueueInfo {
  return { kind, name, durable, size, bytes: backlog.bytes, held, consumers, ...counts };
}

/** A session's queue may hold any topic, so it takes the right to read them all. */
export function mayRead({ options: { kind, name } }: EventQueue, rights: Rights): boolean {
  return kind === POINT_TO_POINT ? rights.mayReadTopic(QUEUE_PREFIX + name) : rights.subscribe.isAll;
}

/** One whose rights are narrowed deals only with their own clients. */
export function mayManage({ session }: Connected<BrokerSession>, { rights, principal }: Caller): boolean {
  return rights.subscribe.isAll || session.info.principal?.name === principal.name;
}

export function deliveryCalls({ clients, queues, pipeline, pointToPoint }: Parts): CallsOf<'clients' | 'queues'> {
  function queueFor(kind: string, name: string, rights: Rights): EventQueue {
    const queue = queues.find(kind, name);
    if (!queue || !mayRead(queue, rights))
      throw new NotFoundError(`There is no queue ${quote(name)} of the kind ${quote(kind)}.`);
    return queue;
  }

  return {
    'clients.list': (_input, caller) =>
      clients
        .all()
        .filter((each) => mayManage(each, caller))
        .map(clientInfo),

    'clients.disconnect'({ id }, caller) {
      const connected = clients.find(id);
      if (!connected || !mayManage(connected, caller))
        throw new NotFoundError(`No client with the id ${id} is connected.`);
      connected.client.disconnect(`It was disconnected by ${caller.principal.name}.`);
      return { id };
    },

    'queues.list': (_input, { rights }) =>
      queues
        .all()
        .filter((queue) => mayRead(queue, rights))
        .map(queueInfo),

    async 'queues.browse'({ kind, name, limit }, { rights }) {
      const queue = queueFor(kind, name, rights);
      const events = await queue.backlog.browse(limit);
      const now = pipeline.now();
      return {
        size: queue.size,
        held: queue.held,
        heldEvents: queue.heldEvents(limit).map((event) => detailOf(event, pipeline.traffic)),
        events: events.filter(({ expires }) => expires > now).map((event) => detailOf(event, pipeline.traffic)),
      };
    },

    async 'queues.resend'({ kind, name }, { rights }) {
      const dead = queueFor(kind, name, rights);
      const origin = originOf(dead);
      if (kind === POINT_TO_POINT) {
        const topic = QUEUE_PREFIX + origin;
        if (!rights.publish.has(topic)) throw rights.refusal('publish on', topic);
        const opened = pointToPoint.queueFor(QUEUE_PREFIX + name);
        return {
          resent: await resendDeadLetters(opened, (event) => pointToPoint.queueFor(topic).add(event.with({ topic }))),
        };
      }
      // A link's dead letters may be of any topic.
      if (!rights.publish.isAll) throw rights.refusal('publish on', '#');
      const putBack: Parameters<typeof resendDeadLetters>[1] = (event, note) => {
        const own = queues.find(kind, origin);
        if (!own?.open) throw new ConflictError(`The link of ${quote(origin)} is not running. Start it first.`);
        const { dropped } = own.counts;
        own.add(event, note);
        if (own.counts.dropped > dropped) throw new ConflictError(`The queue ${quote(origin)} is full.`);
      };
      return { resent: await resendDeadLetters(dead, putBack) };
    },

    'queues.purge': ({ kind, name }, { rights }) => ({ purged: queueFor(kind, name, rights).purge() }),
  };
}
