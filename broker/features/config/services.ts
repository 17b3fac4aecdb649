/** What a configuration says of services, held against the ones that there are. */
import { BrokerLimits } from '../../kernel/services/limits.ts';
import { SERVICE_KINDS, quote, suggest, type Manifest } from '../../../sdk/internal.ts';
import { SINGLE_KINDS } from '../../kernel/services/registry.ts';
import { LIMITS, type Values } from '../../kernel/services/setting-sources.ts';
import type { Configuration } from './read.ts';
import { readValues } from './values.ts';

/** One whose variable this node lacks stays as usual, since the node could not run at all otherwise. */
export function limitsOf(configuration: Configuration, overrides: unknown): unknown {
  const known = new Map([...configuration.limits].filter(([, { unset }]) => !unset));
  return readValues(configuration, known, BrokerLimits, { name: 'the limits', overrides });
}

export function settingsOf(configuration: Configuration, id: string, manifest: Manifest, overrides: unknown): unknown {
  const wish = configuration.services.get(id);
  return wish
    ? readValues(configuration, wish.settings, manifest.settings, {
        name: `the settings of ${id}`,
        place: wish.id,
        overrides,
      })
    : overrides;
}

/** The settings of a service, or the limits, that it sets. A nested one counts as a whole. */
export function namesOf({ limits, services }: Configuration, id: string): string[] {
  const names = (id === LIMITS ? limits : services.get(id)?.settings)?.keys() ?? [];
  return [...new Set([...names].map((name) => name.split('.')[0]!))];
}

/** Of what the console has set, that on which the file is silent. */
export function besideFile(configuration: Configuration, id: string, chosen: Values = {}): Values {
  const names = namesOf(configuration, id);
  return Object.fromEntries(Object.entries(chosen).filter(([name]) => !names.includes(name)));
}

/**
 * The named services that start, each after those that it needs, with those. Refuses an unknown id, wrong settings, a
 * cycle, and a need that is missing. With `lenient`, unknown ids are passed over, since a library may yet bring them.
 */
export function orderServices(
  configuration: Configuration,
  manifests: ReadonlyMap<string, Manifest>,
  lenient = false,
): string[] {
  const { services } = configuration;
  const order = new Set<string>();
  const activeOf = new Map<string, string>();

  function visit(id: string, chain: string[]): void {
    const asker = chain.map((each) => services.get(each)).findLast((each) => each !== undefined);
    const [wish, manifest] = [services.get(id), manifests.get(id)];
    const place = asker?.after ?? asker?.id ?? wish!.id;
    if (chain.includes(id))
      configuration.refuse(
        place,
        `These services wait for each other: ${[...chain.slice(chain.indexOf(id)), id].join(' → ')}. Remove one of the links.`,
      );
    if (order.has(id) || (!manifest && lenient)) return;
    if (!manifest)
      return configuration.refuse(
        place,
        `There is no service ${quote(id)}${asker ? `, which ${chain.at(-1)} needs` : ''}. ${suggest(id, [...manifests.keys()])}`,
      );
    if (asker && wish?.started === false)
      configuration.refuse(place, `${chain.at(-1)} needs ${id}, which is set to be stopped. Start it, or stop both.`);
    if (wish?.started === false) return;
    for (const other of [...(manifest.dependencies ?? []), ...(wish?.after?.text.split(/\s+/).filter(Boolean) ?? [])]) {
      visit(other, [...chain, id]);
      const kind = manifests.get(other)?.kind;
      if (
        wish?.after &&
        kind &&
        SERVICE_KINDS.indexOf(kind) > SERVICE_KINDS.indexOf(manifest.kind) &&
        !manifest.dependencies?.includes(other)
      ) {
        configuration.refuse(
          wish.after,
          `${id} cannot wait for ${other}: every ${manifest.kind} starts before any ${kind}. Remove that.`,
        );
      }
    }
    order.add(id);
  }

  for (const [id, wish] of services) {
    visit(id, []);
    const manifest = manifests.get(id);
    if (manifest) settingsOf(configuration, id, manifest, undefined);
    if (!manifest || !wish.active) continue;
    const place = { element: wish.id.element, attribute: 'active' };
    if (!SINGLE_KINDS.includes(manifest.kind))
      configuration.refuse(place, `Every ${manifest.kind} that runs is active. Remove this.`);
    if (activeOf.has(manifest.kind))
      configuration.refuse(place, `${activeOf.get(manifest.kind)} is the active ${manifest.kind} already. Choose one.`);
    activeOf.set(manifest.kind, id);
  }
  return [...order];
}
