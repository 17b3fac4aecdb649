import { defineService } from 'tocsin/sdk';

/** `<send to="example"/>` writes each message to the broker's log. To refuse one, throw a `SendError`. */
export default [
  defineService({
    manifest: { kind: 'channel', name: 'example', version: '1.0.0', summary: 'Logs messages', runtimes: ['node'] },
    start: ({ log }) => ({
      send({ title, text }) {
        log.info(`${title}: ${text}`);
        return { text: 'Logged' };
      },
    }),
  }),
];
