/** Which services run, which are in charge, and with what settings: the steward says, and the other nodes follow. */
import { isDeepStrictEqual } from 'node:util';
import type { Core } from '../core.ts';
import { SERVICE_KINDS, messageOf, type Disposable, type Manifest } from '../sdk/index.ts';
import { LIMITS } from '../services/setting-sources.ts';
import type { Choices } from '../store/service-choices.ts';

export const [SHARED, SERVICES, TOKEN] = ['cluster', 'services', 'token'];

/** The rest hold something that only one may have, such as a schedule or a place in a file, and run on the steward alone. */
export function runsOnEveryNode({ kind, everyNode }: Manifest): boolean {
  return kind === 'protocol' ? everyNode === true : !['collector', 'link', 'channel'].includes(kind);
}

/** Writes the steward's choices, with what its configuration file adds to them, whenever they change. */
export function shareServices({ services, choices, settings, store, pipeline }: Core): Disposable[] {
  let last = '';
  function describe(): Choices {
    const ids = services.ids.filter((id) => runsOnEveryNode(services.manifest(id)));
    const shouldRun = (id: string): boolean =>
      services.describe(id).state === 'running' || choices.shouldRun(id, services.manifest(id));
    return {
      started: ids.map((id) => [id, shouldRun(id)]),
      active: SERVICE_KINDS.flatMap((kind) => (services.activeId(kind) ? [[kind, services.activeId(kind)!]] : [])),
      settings: [...ids, LIMITS].map((id) => [id, settings.sharedOf(id)]),
    };
  }
  function share(): void {
    const now = describe();
    if (last !== (last = JSON.stringify(now))) store.put(SHARED, SERVICES, now);
  }
  const soon = (): void => store.beforeCommit(share);
  soon();
  return [services.changed.listen(soon), choices.changed.listen(soon), pipeline.beat.listen(soon)];
}

/** Makes this node's services as the steward's are. One that fails is marked so, and the rest carry on. */
export async function followServices({ services, choices, swap, log }: Core, shared: Choices): Promise<void> {
  const before = new Map(
    services.ids.map((id) => [id, { settings: choices.settingsOf(id), runs: choices.isStarted(id) }]),
  );
  choices.follow(shared);
  const attempt = (work: Promise<unknown>): Promise<unknown> =>
    work.catch((error: unknown) => log.error(messageOf(error)));
  const ids = services.ids.filter((id) => runsOnEveryNode(services.manifest(id)));
  for (const id of ids.filter((each) => choices.isStarted(each))) {
    const { state } = services.describe(id);
    const hasChanged = !isDeepStrictEqual(before.get(id)!.settings ?? {}, choices.settingsOf(id) ?? {});
    if (state === 'running' && hasChanged) await attempt(services.restart(id));
    // One that has failed here is tried again only when something about it has changed.
    else if (state === 'stopped' || (state === 'failed' && (hasChanged || !before.get(id)!.runs)))
      await attempt(services.start(id));
  }
  for (const id of choices.active.values())
    if (ids.includes(id) && !services.describe(id).active) await attempt(swap(id));
  for (const id of ids)
    if (choices.isStarted(id) === false && services.describe(id).state === 'running') await attempt(services.stop(id));
}
