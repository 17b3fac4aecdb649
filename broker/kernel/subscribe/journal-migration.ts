import type { Engine } from '../../../engine/detection/engine.ts';
import type { Store } from '../store/store.ts';

/** In store format 2 this log held the events and the ticks since the last checkpoint, but not the matches. */
export const OLD_JOURNAL = 'journal';

const PAGE = { maxCount: 5000, maxBytes: 16 * 2 ** 20 };

/** For a folder of that format which a crash has left. */
export async function replayOldJournal(store: Store, engine: Engine): Promise<void> {
  for (let after = 0, page; (page = await store.read(OLD_JOURNAL, { after, ...PAGE })).length;) {
    for (const { event, note } of page) {
      if (event) engine.accept(event);
      else engine.advance(note as number);
    }
    after = page.at(-1)!.position;
  }
}
