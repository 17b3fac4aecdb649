import { distinct, durationSetting, secretSetting, topicFilterSetting, z } from '../../../sdk/internal.ts';
import { ClientTls } from '../../../sdk/node/internal.ts';

const kafkaTopic = z
  .string()
  .regex(/^[\w.-]{1,249}$/, 'A topic of Kafka has letters, digits, dots, _ and -, as in orders.eu');

const Route = z.strictObject({
  topic: topicFilterSetting().describe('A topic filter here'),
  to: kafkaTopic.describe('The topic of Kafka that gets its events'),
  key: z
    .string()
    .min(1)
    .optional()
    .describe("The field whose value is the record's key. Without one, the event's topic"),
});
export type Route = z.output<typeof Route>;

const Cluster = z
  .strictObject({
    servers: z
      .array(z.string().regex(/^[\w.-]+:\d{1,5}$/, 'Write a host and a port, such as kafka.example.com:9092'))
      .min(1)
      .describe('Its bootstrap servers, such as kafka.example.com:9092'),
    name: z
      .string()
      .regex(/^[\w.:-]{1,200}$/, 'Write a name such as production')
      .optional()
      .describe('What waits for it is kept under this. Without one, the first server'),
    in: z.array(kafkaTopic).default([]).describe('The topics to consume. Each is published as kafka/TOPIC'),
    group: z.string().min(1).default('tocsin').describe('The consumer group'),
    from: z
      .enum(['latest', 'earliest'])
      .default('latest')
      .describe('Where to begin in a topic that the group has not read before'),
    sessionTimeout: durationSetting('30s', '1s').describe('How long the group waits for a member that has gone silent'),
    out: z.array(Route).default([]).describe('What to produce'),
    username: z.string().min(1).optional().describe('For SASL'),
    password: secretSetting('The password of that login'),
    mechanism: z.enum(['plain', 'scram-sha-256', 'scram-sha-512']).default('plain').describe("SASL's mechanism"),
    tls: z.boolean().optional().describe('Without this, TLS is used if there is a username, a ca or a cert'),
    ...ClientTls.shape,
  })
  .refine((cluster) => cluster.in.length || cluster.out.length, { path: ['in'], error: 'Name a topic here, or in out' })
  .refine(({ username, password }) => !username === !password, {
    path: ['password'],
    error: 'A login has a username and a password',
  });
export type Cluster = z.output<typeof Cluster>;

export const nameOf = ({ name, servers }: Cluster): string => name ?? servers[0]!;

export const Settings = z.strictObject({
  clusters: z
    .array(Cluster)
    .check(distinct('name, or first server', nameOf))
    .default([])
    .describe('The Kafka clusters'),
});
