import { defineService } from 'tocsin/sdk';

/** Named as `<value>example</value>` in a bus's `<logicBeanName>`, it answers a ping and passes the rest on. */
export default [
  defineService({
    manifest: { kind: 'handler', name: 'example', version: '1.0.0', summary: 'Answers pings', runtimes: ['node'] },
    start: () => ({
      handle(event, { reply }) {
        if (event.field('ping') === null) return event;
        reply({ data: { pong: true } });
        return null;
      },
    }),
  }),
];
