import { defineService } from 'tocsin/sdk';

/** Carries events from one topic to another. A real link would carry them to another system. */
export default [
  defineService({
    manifest: { kind: 'link', name: 'example', version: '1.0.0', summary: 'Forwards events', runtimes: ['node'] },
    start({ broker }) {
      const session = broker.openSession({ source: 'example' });
      session.subscribe({
        topic: 'example/in',
        receive: (event) => void session.publish({ ...event.toInit(), topic: 'example/out' }),
      });
    },
  }),
];
