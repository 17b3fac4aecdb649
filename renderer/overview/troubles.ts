/** Whatever is failing, dropping or falling behind, worst first. */
import type { ChannelInfo, DeliveryInfo } from '../../broker/features/alerting/api/index.ts';
import { plural } from '../../engine/language/index.ts';
import type { LinkPeer, Metric, QueueInfo, ServiceInfo, SubscriptionInfo } from '../../sdk/api/index.ts';

/** Fewer events than this in a queue are its ordinary work. */
const BACKLOG = 100;

/** The counters of what goes as it should. Naming these, and not the others, means that a new kind of drop is never hidden. */
const ROUTINE = new RegExp(
  `^tocsin_(?:${[
    'events|subscription_(?:events|matches|limited)',
    'sends|escalations|notifications_(?:limited|muted|digested)',
    // Dead letters are shown for as long as they are there, which this count of all that ever were cannot say.
    'unsent',
    'collector_file_rotations|protocol_sparkplug_rebirths|(?:hook|link_kafka)_repeats',
  ].join('|')})_total$`,
);

export interface Drop {
  key: string;
  name: string;
  summary: string;
  where: string;
  value: number;
  route: string[];
}

export interface Trouble {
  key: string;
  kind: 'failing' | 'dropping' | 'behind';
  what: string;
  detail: string;
  route: string[];
}

export function dropsOf(metrics: Metric[]): Drop[] {
  return metrics
    .filter(({ type, name }) => type === 'counter' && !ROUTINE.test(name))
    .flatMap(({ name, summary, samples }) =>
      samples
        .filter(({ value }) => value > 0)
        .map(({ labels, value }) => {
          const where = Object.values(labels).join(' ');
          const route = labels.subscription ? ['detection', labels.subscription] : ['delivery'];
          return { key: `${name} ${where}`, name, summary, where, value, route };
        }),
    );
}

interface Facts {
  services: ServiceInfo[];
  subscriptions: SubscriptionInfo[];
  queues: QueueInfo[];
  links: (LinkPeer & { service: string })[];
  drops: Drop[];
  channels: ChannelInfo[];
  /** The newest notifications that wait for another try. */
  retrying: DeliveryInfo[];
  deadLetters: number;
  /** What each counter stood at when the user said that they had seen it. */
  seen: Record<string, number>;
}

export function troublesOf({
  services,
  subscriptions,
  queues,
  links,
  drops,
  channels,
  retrying,
  deadLetters,
  seen,
}: Facts): Trouble[] {
  const failing = (what: string, detail = '', ...route: string[]): Trouble => ({
    key: what,
    kind: 'failing',
    what,
    detail,
    route,
  });
  return [
    ...services
      .filter(({ state }) => state === 'failed')
      .map(({ id, error }) => failing(`${id} has failed`, error, 'services', id)),
    ...links
      .filter(({ state }) => state !== 'up')
      .map(({ service, name, address, state, error }) => ({
        ...failing(`The link to ${name} is ${state === 'down' ? state : 'not up yet'}`, error, 'network'),
        key: `${service} ${name} ${address}`,
      })),
    ...subscriptions
      .filter(({ state }) => state === 'suspended')
      .map(({ id, reason }) => failing(`${id} is suspended`, reason, 'detection', id)),
    ...(deadLetters ? [failing(plural(deadLetters, 'dead letter'), 'No address took them.', 'alarms', 'log')] : []),
    ...channels.flatMap(({ name, running, waiting }) => {
      const tried = retrying.find(({ channel }) => channel === name);
      const what = `${plural(waiting, 'notification')} waiting for ${name}`;
      if (waiting && !running) return failing(what, 'The channel is stopped.', 'services', `channel.${name}`);
      return tried ? failing(what, tried.attempts.at(-1)?.answer, 'alarms', 'log', tried.id) : [];
    }),
    ...drops
      .map((drop) => ({ ...drop, value: drop.value - (seen[drop.key] ?? 0) }))
      .filter(({ value }) => value > 0)
      .map(({ key, summary, where, value, route }): Trouble => {
        return {
          key,
          kind: 'dropping',
          what: summary,
          detail: `${value === 1 ? 'Once' : plural(value, 'time')}${where && `, in ${where}`}`,
          route,
        };
      }),
    ...queues
      .filter(({ name, size, held }) => (name.startsWith('DLQ/') ? size > held : size >= BACKLOG))
      .sort((a, b) => b.size - a.size)
      .map(({ kind, name, size, held, consumers }): Trouble => {
        const unanswered = held ? ` and ${held.toLocaleString('en')} unacknowledged` : '';
        const detail = `${plural(size - held, 'event')} waiting${unanswered}, for ${consumers ? plural(consumers, 'consumer') : 'no consumer'}`;
        return { key: `${kind} ${name}`, kind: 'behind', what: `The queue ${name}`, detail, route: ['delivery'] };
      }),
  ];
}
