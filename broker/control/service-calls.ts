import type { Core } from '../core.ts';
import { ConflictError, listWords, type ServiceInfo } from '../sdk/index.ts';
import type { CallsOf } from './handlers.ts';

const MOST_NAMED = 10;

function nameSome(what: string, ids: string[]): string[] {
  const named = ids.length > MOST_NAMED ? [...ids.slice(0, MOST_NAMED), `${ids.length - MOST_NAMED} more`] : ids;
  return ids.length ? [`the ${what}${ids.length > 1 ? 's' : ''} ${listWords(named, 'and')}`] : [];
}

export function serviceCalls({ services, subscriptions, choices }: Core): CallsOf<'services'> {
  /** The running subscriptions that need each service. */
  function users(): Map<string, string[]> {
    const byService = new Map(services.ids.map((id) => [id, [] as string[]]));
    for (const entry of subscriptions.all().filter((each) => subscriptions.isRunning(each))) {
      for (const id of subscriptions.needs(entry.subscription!)) byService.get(id)?.push(entry.stored.id);
    }
    return byService;
  }

  const describe = (id: string, usedBy = users()): ServiceInfo => ({
    ...services.describe(id),
    usedBy: usedBy.get(id)!,
  });

  return {
    'services.list'() {
      const usedBy = users();
      return services.ids.map((id) => describe(id, usedBy));
    },

    async 'services.start'({ id }) {
      await services.start(services.resolve(id));
      choices.setStarted(id, true);
      return describe(id);
    },

    async 'services.stop'({ id, force }) {
      const dependants = services.dependants(services.resolve(id));
      const usedBy = users();
      const affected = {
        subscriptions: [...new Set([id, ...dependants].flatMap((each) => usedBy.get(each)!))],
        services: dependants,
      };
      const broken = [...nameSome('subscription', affected.subscriptions), ...nameSome('service', dependants)];
      if (broken.length && !force) {
        throw new ConflictError(`Stopping ${id} would break ${broken.join(', and ')}. Stop those first, or force it.`, {
          affected,
        });
      }
      for (const each of [id, ...dependants]) choices.setStarted(each, false);
      await services.stop(id);
      return describe(id);
    },

    async 'services.activate'({ kind, id: name }) {
      const id = services.resolve(name, kind);
      await services.start(id);
      services.activate(id);
      choices.setStarted(id, true);
      choices.setActive(kind, id);
      return describe(id);
    },
  };
}
