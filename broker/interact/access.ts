import type { Core } from '../core.ts';
import { disposable, type ApiHost, type BrokerAccess, type Disposable } from '../sdk/index.ts';
import type { Scope } from '../services/scope.ts';
import { storageWithin } from '../store/store.ts';
import { interactionFor } from './exchanges/access.ts';
import { BrokerSession } from './session.ts';

/** The broker as one service sees it. What the service opens is closed with its scope, unless it closed it before. */
export function accessFor(core: Core, api: ApiHost, service: string, scope: Scope): BrokerAccess {
  const lend = (resource: Disposable): Disposable => {
    const lent: Disposable = disposable(() => {
      scope.disown(lent);
      resource.dispose();
    });
    return scope.own(lent);
  };
  return {
    api,
    storage: storageWithin(core.store, `service/${service}/`),
    get hasAccounts() {
      return core.gate.hasAccounts;
    },
    limits: core.limits,
    tables: core.tables,
    interaction: interactionFor(core, service, scope),
    demand: {
      current: () => core.demand.current(),
      follow: (listener) => lend(core.demand.follow(listener)),
    },
    mesh: core.mesh,
    cluster: core.cluster?.accessFor(service, scope),
    get eventCount() {
      return core.pipeline.traffic.total;
    },
    proxies: core.proxies,
    selfService: core.selfService,
    authenticate: (credentials, address) => core.gate.authenticate(credentials, address),
    onAccountDeleted: (listener) => void scope.own(core.gate.deleted.listen(listener)),
    converter: (format) => core.adapters.converter(format),
    opened: core.gate.opened,
    handler: (name) => core.services.instance('handler', `handler.${name}`),
    createEvent: (init) => core.pipeline.createEvent(init, init.source),
    openSession(info) {
      const session: BrokerSession = new BrokerSession(info, core, () => {
        if (scope.disown(session)) scope.publishedBefore += session.published;
      });
      return scope.own(session);
    },
    openQueue(options) {
      const queue = core.queues.open(options);
      queue.onClose = () => scope.disown(queue);
      return scope.own(queue);
    },
  };
}
