import type { Pipeline } from './pipeline.ts';
import { UnavailableError, messageOf } from '../../../sdk/internal.ts';
import type { ServiceManager } from '../services/manager.ts';
import { inSlices } from '../services/slices.ts';
import { Turns } from '../services/turns.ts';

function* moves({ engines, receivers }: Pipeline): Generator<void> {
  yield* receivers.move();
  for (const engine of engines) {
    yield* engine.router.move();
    for (const run of engine.runs) yield engine.followDetector(run);
  }
}

/**
 * Gives what puts another filter or detector in charge while events flow. Both run during the change, and all give the
 * same matches, so subscriptions can move over one at a time, and move back if one of them cannot.
 */
export function hotSwapper({
  services,
  pipeline,
}: {
  services: ServiceManager;
  pipeline: Pipeline;
}): (id: string) => Promise<void> {
  const moveTo = (id: string): Promise<void> => {
    services.activate(id);
    return inSlices(moves(pipeline), (slice) => pipeline.between(slice));
  };

  async function swap(id: string): Promise<void> {
    const old = services.activeId(services.manifest(id).kind);
    if (old === undefined) return services.activate(id);
    await services.start(id);
    try {
      await moveTo(id);
    } catch (error) {
      await moveTo(old);
      throw new UnavailableError(`${id} could not take over, so ${old} stays in charge: ${messageOf(error)}`);
    }
  }

  const turns = new Turns();
  return (id) => turns.take(() => swap(id));
}
