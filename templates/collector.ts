import { defineService, every, z } from 'tocsin/sdk';

const settings = z.strictObject({ seconds: z.number().positive().default(5) });

/** Publishes how long the broker's process has run. */
export default [
  defineService({
    manifest: { kind: 'collector', name: 'example', version: '1.0.0', summary: 'Uptime', runtimes: ['node'], settings },
    start(context) {
      const session = context.broker.openSession({ source: 'example' });
      const publish = (): void =>
        void session.publish({ topic: 'example/uptime', data: { seconds: process.uptime() } });
      context.own(every(context.clock, context.settings.seconds * 1000, publish));
    },
  }),
];
