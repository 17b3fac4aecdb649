/** The clients and queues that events go to. */
import { z } from 'zod';
import { count, node, time } from '../../engine/contracts/shape-parts.ts';

export const ClientInfo = z.object({
  id: count,
  node,
  source: z.string(),
  protocol: z.string(),
  address: z.string(),
  user: z.string(),
  since: time,
  published: count,
  dropped: count.describe('Events that it was too slow to get'),
  interests: z.array(z.string()).describe('The first of the topic filters and queues that it subscribes to'),
});
export type ClientInfo = z.infer<typeof ClientInfo>;

export const QueueInfo = z.object({
  kind: z.string().describe('`queue` for a point-to-point queue; else whose it is'),
  name: z.string(),
  durable: z.boolean(),
  size: count.describe('Events that wait, or that consumers hold'),
  bytes: count,
  held: count,
  consumers: count.describe('Those that are connected'),
  added: count,
  acknowledged: count,
  redelivered: count,
  expired: count,
  dropped: count,
  deadLettered: count,
});
export type QueueInfo = z.infer<typeof QueueInfo>;
