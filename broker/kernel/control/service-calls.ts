import type { Kernel } from '../kernel.ts';
import { ALL_RIGHTS, type Rights } from '../interact/rights.ts';
import { isVisible } from '../interact/subscription-rights.ts';
import { ConflictError, listWords, type ServiceInfo } from '../../../sdk/internal.ts';
import { mayManage } from './delivery-calls.ts';
import type { CallsOf } from './handlers.ts';
import { loadOf, sessionsOf } from './service-load.ts';

type Parts = Pick<
  Kernel,
  'adapters' | 'choices' | 'clients' | 'extensions' | 'pipeline' | 'plugins' | 'services' | 'subscriptions' | 'swap'
>;

const MOST_NAMED = 10;

function nameSome(what: string, ids: string[]): string[] {
  const named = ids.length > MOST_NAMED ? [...ids.slice(0, MOST_NAMED), `${ids.length - MOST_NAMED} more`] : ids;
  return ids.length ? [`the ${what}${ids.length > 1 ? 's' : ''} ${listWords(named, 'and')}`] : [];
}

export function serviceCalls(kernel: Parts): CallsOf<'services' | 'links' | 'plugins'> {
  const { services, subscriptions, choices, plugins, swap } = kernel;

  /** The running subscriptions that need each service. */
  function users(rights: Rights = ALL_RIGHTS): Map<string, string[]> {
    const byService = new Map(services.ids.map((id) => [id, [] as string[]]));
    for (const entry of subscriptions.running().filter((each) => isVisible(each, rights))) {
      for (const id of subscriptions.needs(entry.subscription!)) byService.get(id)?.push(entry.stored.id);
    }
    return byService;
  }

  const describe = (id: string, usedBy = users()): ServiceInfo => ({
    ...services.describe(id),
    usedBy: usedBy.get(id)!,
    load: loadOf(kernel, id, usedBy.get(id)!),
  });

  function affectedBy(ids: string[], rights?: Rights): { subscriptions: string[]; services: string[] } {
    const dependants = [...new Set(ids.flatMap((id) => services.dependants(id)))].filter((id) => !ids.includes(id));
    const usedBy = users(rights);
    return {
      subscriptions: [...new Set([...ids, ...dependants].flatMap((id) => usedBy.get(id)!))],
      services: dependants,
    };
  }

  /** Gives the services that would stop with these. */
  function refuseToBreak(doing: string, ids: string[], force: boolean): string[] {
    const affected = affectedBy(ids);
    const dependants = affected.services;
    const broken = [...nameSome('subscription', affected.subscriptions), ...nameSome('service', dependants)];
    if (broken.length && !force)
      throw new ConflictError(`${doing} would break ${broken.join(', and ')}. Stop those first, or force it.`, {
        affected,
      });
    return dependants;
  }

  return {
    'services.list'(_input, { rights }) {
      const usedBy = users(rights);
      // A service counts what it does for all topics together, and an error may quote an event.
      const hidden = !rights.readsAll && { counters: [], load: undefined, errors: 0, error: undefined };
      return services.ids.map((id) => ({ ...describe(id, usedBy), ...hidden }));
    },

    async 'services.start'({ id }) {
      await services.start(services.resolve(id));
      choices.setStarted(id, true);
      return describe(id);
    },

    async 'services.stop'({ id, force }) {
      const dependants = refuseToBreak(`Stopping ${id}`, [services.resolve(id)], force);
      for (const each of [id, ...dependants]) choices.setStarted(each, false);
      await services.stop(id);
      return describe(id);
    },

    async 'services.activate'({ kind, id: name }) {
      const id = services.resolve(name, kind);
      await swap(id);
      choices.setStarted(id, true);
      choices.setActive(kind, id);
      return describe(id);
    },

    async 'services.impact'({ id }, caller) {
      const affected = affectedBy([services.resolve(id)], caller.rights);
      const sessions = new Set([id, ...affected.services].flatMap((each) => sessionsOf(kernel, each)));
      const others = [services.resolve(id), ...affected.services].flatMap((service) =>
        kernel.extensions.flatMap((each) => each.impact?.(service, caller.principal, caller.rights) ?? []),
      );
      return {
        ...affected,
        others: (await Promise.all(others)).flat(),
        clients: kernel.clients.all().filter((each) => sessions.has(each.session) && mayManage(each, caller)).length,
      };
    },

    'services.log': ({ id, limit }) => services.logs.newest(services.resolve(id), limit),

    'links.list': (_input, { rights }) =>
      services.running('link').flatMap(({ id: service, instance }) =>
        (instance?.peers() ?? []).map((peer) => {
          const { name, kind, address, state } = peer;
          const bare = { name, kind, address, state, sent: 0, received: 0, waiting: 0, carries: [] };
          return { ...(rights.readsAll ? peer : bare), service };
        }),
      ),

    'plugins.list': () => plugins.list(),
    'plugins.load': ({ path }) => plugins.load(path),

    async 'plugins.remove'({ name, force }) {
      refuseToBreak(`Removing ${name}`, plugins.get(name).services, force);
      await plugins.remove(name);
      return { name };
    },
  };
}
