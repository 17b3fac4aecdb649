/** The calls about connected clients, and the queues that wait for them. */
import { z } from 'zod';
import { limit, nothing, type CallSpec } from './call-spec.ts';
import { ClientInfo, QueueInfo } from './delivery-shapes.ts';
import { EventDetail } from './event-shapes.ts';

const byQueue = z.strictObject({ kind: z.string().default('queue'), name: z.string() });
const byClient = z.strictObject({ id: z.int() });

export const DELIVERY_CALLS = {
  'clients.list': {
    summary: 'The connected clients',
    role: 'operator',
    topics: 'readable',
    http: { method: 'GET', path: '/api/clients' },
    input: nothing,
    output: z.array(ClientInfo),
  },
  'clients.disconnect': {
    summary: "Closes a client's connection",
    role: 'operator',
    topics: 'readable',
    changes: true,
    urgent: true,
    http: { method: 'DELETE', path: '/api/clients/{id}' },
    input: byClient,
    output: byClient,
  },
  'queues.list': {
    summary: 'Point-to-point queues, and those of sessions and pull subscriptions',
    role: 'operator',
    topics: 'readable',
    http: { method: 'GET', path: '/api/queues' },
    input: nothing,
    output: z.array(QueueInfo),
  },
  'queues.browse': {
    summary: 'The events that are next in a queue, which stay there',
    role: 'operator',
    topics: 'readable',
    http: { method: 'GET', path: '/api/queues/events' },
    input: byQueue.extend({ limit: limit(100, 1000) }),
    output: QueueInfo.pick({ size: true, held: true }).extend({
      events: z.array(EventDetail),
      heldEvents: z.array(EventDetail).describe('Those that consumers have, and have not acknowledged'),
    }),
  },
  'queues.resend': {
    summary: 'Moves the dead letters of a dead-letter queue back to the queue that they came from',
    role: 'operator',
    topics: 'readable',
    changes: true,
    urgent: true,
    http: { method: 'POST', path: '/api/queues/resend' },
    input: byQueue,
    output: z.object({ resent: z.number() }),
  },
  'queues.purge': {
    summary: 'Empties a queue',
    role: 'operator',
    topics: 'readable',
    changes: true,
    urgent: true,
    http: { method: 'DELETE', path: '/api/queues/events' },
    input: byQueue,
    output: z.object({ purged: z.number() }),
  },
} as const satisfies Record<string, CallSpec>;
