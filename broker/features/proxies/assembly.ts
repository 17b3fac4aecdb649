/** Decides what runs in a client's proxy, from what it asks for and what the broker runs. */
import type { Kernel } from '../../kernel/kernel.ts';
import type { Rights } from '../../kernel/interact/rights.ts';
import {
  InputError,
  filterCovers,
  isEngineService,
  listWords,
  quote,
  type Assembly,
  type ProxyChoices,
  type ProxyRequest,
  type Subscription,
} from '../../../sdk/internal.ts';
import { topicsReadBy } from '../../../engine/detection/graph.ts';

export type AssemblyParts = Pick<Kernel, 'services' | 'subscriptions' | 'plugins' | 'settings' | 'limits'>;

/** The services that a proxy can have. One that is stopped in the broker may still be its filter or its detector. */
export function availableTo({ services, plugins }: AssemblyParts, request: ProxyRequest): string[] {
  return services.ids.filter((id) => {
    const { kind, runtimes } = services.manifest(id);
    const fits = isEngineService(id) && runtimes.includes(request.runtime);
    if (!fits || (kind !== 'filter' && kind !== 'detector' && !services.instance(kind, id))) return false;
    return request.has.includes(id) || (request.acceptsCode && plugins.codeOf(id) !== undefined);
  });
}

/** The same choices with whole ids. Throws for a service that this proxy cannot have. */
export function resolveChoices<Choices extends ProxyChoices>(
  parts: AssemblyParts,
  request: ProxyRequest,
  choices: Choices,
): Choices {
  const resolve = (kind: 'filter' | 'detector'): ProxyChoices => {
    if (choices[kind] === undefined) return {};
    const id = parts.services.resolve(choices[kind], kind);
    const available = availableTo(parts, request).filter((each) => each.startsWith(`${kind}.`));
    if (available.includes(id)) return { [kind]: id };
    const cause = parts.services.manifest(id).runtimes.includes(request.runtime)
      ? 'the client neither has it nor accepts code'
      : `it does not run in ${request.runtime}`;
    throw new InputError(`This proxy cannot run ${quote(id)}: ${cause}. Choose ${listWords(available)}.`);
  };
  return { ...choices, ...resolve('filter'), ...resolve('detector') };
}

/** Whoever may publish all that a subscription reads can make it match anyway, so only such a one is trusted with it, if it may read it too. */
export function mayDetect(subscription: Subscription, rights: Rights): boolean {
  const isItsOwn = (filter: string): boolean => rights.publish.hasAllOf(filter) && rights.subscribe.hasAllOf(filter);
  return (
    subscription.at === 'publisher' && topicsReadBy(subscription).every(isItsOwn) && !rights.isForeign(subscription.id)
  );
}

export function assemble(parts: AssemblyParts, request: ProxyRequest, rights: Rights): Assembly {
  const { services, subscriptions, plugins, settings, limits } = parts;
  const { has, publishes, filtering = true, detecting = true } = request;
  const available = availableTo(parts, request);
  const choose = (kind: 'filter' | 'detector'): string | undefined =>
    [request[kind], services.activeId(kind), ...available].find(
      (id) => id?.startsWith(`${kind}.`) && available.includes(id),
    );
  const [filter, detector] = [choose('filter'), choose('detector')];

  const isItsOwn = (subscription: Subscription): boolean =>
    mayDetect(subscription, rights) &&
    topicsReadBy(subscription).every((topic) => publishes.some((each) => filterCovers(each, topic))) &&
    subscription.services.every((id) => available.includes(id) || !isEngineService(id));
  const placed = (detecting && publishes.length ? subscriptions.running() : []).filter(({ subscription }) =>
    isItsOwn(subscription!),
  );

  const needed = new Set([filter, detector, ...placed.flatMap(({ subscription }) => subscription!.services)]);
  return {
    services: available
      .filter((id) => needed.has(id) || /^(adapter|operator)\./.test(id))
      .map((id) => {
        const code = plugins.codeOf(id);
        // A plug-in's settings may hold secrets, so they stay here.
        if (code !== undefined) return has.includes(id) ? { id } : { id, code };
        return { id, settings: settings.valuesOf(id) };
      }),
    // To filter a topic it must be told who wants what of it.
    ...{ filter, detector, filtered: filtering ? publishes.filter((each) => rights.subscribe.hasAllOf(each)) : [] },
    subscriptions: placed.map(({ stored: { id, xml } }) => ({ id, xml })),
    vocabulary: services.vocabulary,
    maxEventBytes: limits.maxEventBytes,
  };
}
