/** Which services run, which are in charge, and with what settings: the steward says, and the other nodes follow. */
import { isDeepStrictEqual } from 'node:util';
import { SERVICE_KINDS, messageOf, type Disposable, type Manifest } from '../../sdk/internal.ts';
import type { Kernel } from '../kernel/kernel.ts';
import type { Choices } from '../kernel/services/service-choices.ts';
import { LIMITS, type SettingsText } from '../kernel/services/setting-sources.ts';

export const [SHARED, SERVICES, TOKEN] = ['cluster', 'services', 'token'];

/** Its settings are the console's. Flags and variables are each node's own. */
export interface SharedServices extends Choices {
  configuration?: SettingsText | undefined;
}

/** The rest hold something that only one may have, such as a schedule or a place in a file, and run on the steward alone. */
export function runsOnEveryNode({ kind, everyNode }: Manifest): boolean {
  return kind === 'protocol' ? everyNode === true : !['collector', 'link', 'channel'].includes(kind);
}

/** Writes the steward's choices, and the text of the configuration, whenever they change. */
export function shareServices({
  services,
  choices,
  configuration,
  store,
  pipeline,
}: Pick<Kernel, 'choices' | 'configuration' | 'pipeline' | 'services' | 'store'>): Disposable[] {
  let last = '';
  function describe(): SharedServices {
    const ids = services.ids.filter((id) => runsOnEveryNode(services.manifest(id)));
    const shouldRun = (id: string): boolean =>
      services.describe(id).state === 'running' || choices.shouldRun(id, services.manifest(id));
    return {
      started: ids.map((id) => [id, shouldRun(id)]),
      active: SERVICE_KINDS.flatMap((kind) => (services.activeId(kind) ? [[kind, services.activeId(kind)!]] : [])),
      settings: [...ids, LIMITS].map((id) => [id, choices.settingsOf(id) ?? {}]),
      configuration: configuration?.inForce,
    };
  }
  function share(): void {
    const now = describe();
    if (last !== (last = JSON.stringify(now))) store.put(SHARED, SERVICES, now);
  }
  const soon = (): void => store.beforeCommit(share);
  soon();
  return [
    services.changed,
    choices.changed,
    pipeline.beat,
    ...(configuration?.changed ? [configuration.changed] : []),
  ].map((signal) => signal.listen(soon));
}

/** Makes this node's services as the steward's are. One that fails is marked so, and the rest carry on. */
export async function followServices(
  {
    services,
    choices,
    settings,
    swap,
    log,
    configuration,
  }: Pick<Kernel, 'choices' | 'configuration' | 'log' | 'services' | 'settings' | 'swap'>,
  shared: SharedServices,
): Promise<void> {
  const ids = services.ids.filter((id) => runsOnEveryNode(services.manifest(id)));
  function settingsOf(id: string): unknown {
    try {
      return settings.valuesOf(id);
    } catch {
      // The service says why when it starts.
      return undefined;
    }
  }
  const before = new Map(ids.map((id) => [id, { settings: settingsOf(id), runs: choices.isStarted(id) }]));
  choices.follow(shared);
  if (shared.configuration) configuration?.follow?.(shared.configuration);
  const attempt = (work: Promise<unknown>): Promise<unknown> =>
    work.catch((error: unknown) => log.error(messageOf(error)));
  for (const id of ids.filter((each) => choices.isStarted(each))) {
    const { state } = services.describe(id);
    const hasChanged = !isDeepStrictEqual(before.get(id)!.settings, settingsOf(id));
    if (state === 'running' && hasChanged) await attempt(services.restart(id));
    // One that has failed here is tried again only when something about it has changed.
    else if (state === 'stopped' || (state === 'failed' && (hasChanged || !before.get(id)!.runs)))
      await attempt(services.start(id));
  }
  for (const id of choices.active.values())
    if (ids.includes(id) && !services.describe(id).active) await attempt(swap(id));
  for (const id of ids)
    if (choices.isStarted(id) === false && services.describe(id).state !== 'stopped') await attempt(services.stop(id));
}
