import { defineService, type BrokerAccess } from '../../sdk/internal.ts';
import { loaderOf, quiet, testBroker } from './broker.ts';

/** A test broker, with the access to it that any meta-service has. */
export async function probedBroker(options: Parameters<typeof testBroker>[0] = {}) {
  let access!: BrokerAccess;
  const probe = defineService({
    manifest: {
      kind: 'link',
      name: 'probe',
      version: '1.0.0',
      summary: 'Hands its access to a test',
      runtimes: ['node'],
    },
    start: ({ broker }) => void (access = broker),
  });
  const started = await testBroker({ ...options, loaders: [quiet, loaderOf(probe)] });
  return { ...started, access, session: access.openSession({ source: 'probe' }) };
}

export const bytes = (text: string) => new TextEncoder().encode(text);
export const textOf = ({ body }: { body: Uint8Array }) => new TextDecoder().decode(body);
