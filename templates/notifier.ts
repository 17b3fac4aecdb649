import { defineService } from 'tocsin/sdk';

/** `<notify mode="example"/>` writes each match to the broker's log. */
export default [
  defineService({
    manifest: { kind: 'notifier', name: 'example', version: '1.0.0', summary: 'Logs matches', runtimes: ['node'] },
    start: ({ log }) => ({
      open: (subscription) => ({
        // A durable match may leave only once its cause is on disk.
        notify: (notification) =>
          notification.whenSafe(() => log.info(`${subscription} matched: ${notification.match.id}`)),
        dispose() {},
      }),
    }),
  }),
];
