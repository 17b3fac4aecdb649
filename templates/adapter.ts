import { DataContent, Fit, InputError, decodeBody, defineService } from 'tocsin/sdk';

/** Reads lines of `name: value`. */
export default [
  defineService({
    manifest: {
      kind: 'adapter',
      name: 'example',
      version: '1.0.0',
      summary: 'Lines of name: value',
      runtimes: ['node'],
    },
    start: () => ({
      fit: (_payload, mediaType) => (mediaType === 'text/x-example' ? Fit.byContentType : Fit.none),
      read({ body }) {
        const lines = decodeBody(body).split(/\r?\n/).filter(Boolean);
        const pairs = lines.map((line, index) => {
          const colon = line.indexOf(':');
          if (colon < 0) throw new InputError(`Line ${index + 1} has no colon. Write name: value.`);
          return [line.slice(0, colon).trim(), line.slice(colon + 1).trim()];
        });
        // The text has no types, so a condition may read it as a number.
        return new DataContent(Object.fromEntries(pairs), true);
      },
    }),
  }),
];
