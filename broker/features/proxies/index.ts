import type { Feature } from '../../kernel/control/feature.ts';
import { PROXY_CALLS } from './api.ts';
import { Proxies } from './proxies.ts';

/** Assembles the proxies that filter and detect inside clients. */
export const proxies: Feature = {
  name: 'proxies',
  async load(kernel) {
    const host = await Proxies.load(kernel);
    return {
      access: { proxies: host },
      calls: PROXY_CALLS,
      handlers: {
        'proxies.list': (_input, { rights, principal }) =>
          host.list().filter(({ user }) => rights.readsAll || user === principal.name),
        'proxies.assemble': ({ id, ...choices }) => host.impose(id, choices),
      },
    };
  },
};
