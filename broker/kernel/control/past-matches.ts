import { sourceOf } from '../../../engine/detection/engine.ts';
import type { Outlet, TocsinEvent } from '../../../sdk/internal.ts';
import type { Kernel } from '../kernel.ts';
import { scan } from '../log/scan.ts';

const MOST = { count: 1000, bytes: 4 * 2 ** 20, seconds: 2 };

const restored = new WeakMap<Outlet, Promise<void>>();

/** Gives an outlet its subscription's newest matches from before the start, when someone first wants them. */
export function restoreMatches(
  { events, pipeline, subscriptions }: Pick<Kernel, 'events' | 'pipeline' | 'subscriptions'>,
  id: string,
  outlet: Outlet,
): Promise<void> {
  async function restore(): Promise<void> {
    const { stored, subscription } = subscriptions.get(id);
    const [after, before] = [stored.created ?? 0, pipeline.firstSequence];
    if (!outlet.restore || !subscription || after + 1 >= before) return;
    const topics = subscription.notify.map(({ topic }) => topic);
    const found: TocsinEvent[] = [];
    let bytes = 0;
    const take = (event: TocsinEvent): boolean =>
      event.form !== 'match' ||
      event.source !== sourceOf(id) ||
      (found.push(event.keep()) < MOST.count && (bytes += event.size) < MOST.bytes);
    await scan(events, { topics, after, before, newestFirst: true }, take, {
      seconds: MOST.seconds,
      expected: MOST.count,
    });
    outlet.restore(found.reverse());
  }
  if (!restored.has(outlet)) {
    const forget = (error: unknown): never => {
      restored.delete(outlet);
      throw error;
    };
    restored.set(outlet, restore().catch(forget));
  }
  return restored.get(outlet)!;
}
