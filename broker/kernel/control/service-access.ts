import { disposable, type ApiHost, type BrokerAccess, type Disposable } from '../../../sdk/internal.ts';
import type { Extension } from '../extension.ts';
import { interactionFor } from '../interact/exchanges/access.ts';
import type { BrokerSession } from '../interact/session.ts';
import type { Kernel } from '../kernel.ts';
import type { Scope } from '../services/scope.ts';
import { storageWithin } from '../store/store.ts';

type Parts = Pick<
  Kernel,
  | 'adapters'
  | 'authenticator'
  | 'cluster'
  | 'counters'
  | 'demand'
  | 'exchanges'
  | 'extensions'
  | 'limits'
  | 'mesh'
  | 'openSession'
  | 'pipeline'
  | 'queues'
  | 'services'
  | 'store'
  | 'tables'
>;

/** The broker as one service sees it. What the service opens is closed with its scope, unless it closed it before. */
export function accessFor(kernel: Parts, api: ApiHost, service: string, scope: Scope): BrokerAccess {
  const lend = (resource: Disposable): Disposable => {
    const lent: Disposable = disposable(() => {
      scope.disown(lent);
      resource.dispose();
    });
    return scope.own(lent);
  };
  const { remote } = kernel.pipeline;
  const storage = storageWithin(kernel.store, `service/${service}/`);
  return {
    api,
    // What it has acknowledged in a queue that is elsewhere is a write too.
    storage: remote
      ? { ...storage, saved: async () => void (await Promise.all([storage.saved(), remote.saved()])) }
      : storage,
    get hasAccounts() {
      return kernel.authenticator.hasAccounts;
    },
    limits: kernel.limits,
    tables: kernel.tables,
    interaction: interactionFor(kernel, service, scope),
    demand: {
      current: () => kernel.demand.current(),
      follow: (listener) => lend(kernel.demand.follow(listener)),
    },
    mesh: kernel.mesh,
    cluster: kernel.cluster?.accessFor(service, scope),
    get unreadiness() {
      return kernel.cluster?.unreadiness ?? kernel.store.failure;
    },
    get eventCount() {
      return kernel.pipeline.traffic.total;
    },
    ...(Object.assign({}, ...kernel.extensions.map(({ access }) => access)) as Extension['access']),
    now: () => kernel.pipeline.now(),
    authenticate: (credentials, address) => kernel.authenticator.authenticate(credentials, address),
    onAccountDeleted: (listener) => void scope.own(kernel.authenticator.deleted.listen(listener)),
    converter: (format) => kernel.adapters.converter(format),
    opened: kernel.authenticator.opened,
    handler: (name) => kernel.services.instance('handler', `handler.${name}`),
    createEvent: (init) => kernel.pipeline.createEvent(init, init.source),
    openSession(info) {
      const session: BrokerSession = kernel.openSession(info, () => {
        if (scope.disown(session)) scope.publishedBefore += session.published;
      });
      return scope.own(session);
    },
    openQueue(options) {
      if (options.shared && remote) return scope.own(remote.openQueue(options));
      const queue = kernel.queues.open(options);
      queue.onClose = () => scope.disown(queue);
      return scope.own(queue);
    },
  };
}
