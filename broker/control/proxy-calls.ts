import type { PROXY_CALLS } from '../api/proxy-calls.ts';
import type { Core } from '../core.ts';
import type { CallHandlers } from './handlers.ts';

export function proxyCalls({ proxies }: Core): Pick<CallHandlers, keyof typeof PROXY_CALLS> {
  return {
    'proxies.list': (_input, { rights, principal }) =>
      proxies.list().filter(({ user }) => rights.readsAll || user === principal.name),
    'proxies.assemble': ({ id, ...choices }) => proxies.impose(id, choices),
  };
}
