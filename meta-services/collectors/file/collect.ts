import {
  RecurringFault,
  UnavailableError,
  runEntries,
  type BrokerContext,
  type Disposable,
  type EventInit,
} from '../../../sdk/internal.ts';
import { MAX_REPEATS, openLogReader, repeatReader } from '../../../sdk/node/internal.ts';
import { Follower } from './follower.ts';
import type { Position } from './log-file.ts';
import { identify, type FileEntry, type FileSettings } from './settings.ts';

const POSITIONS = 'positions';

export async function collect(context: BrokerContext<FileSettings>): Promise<void> {
  const { broker, clock, log } = context;
  const { storage } = broker;
  const session = broker.openSession({ source: 'file' });
  const unparsed = context.counter('unparsed_lines', 'Lines that did not fit, and were published as they are');
  const refused = context.counter('refused_lines', 'Lines that the broker refused, and lists with the rejected events');
  const surplus = context.counter('dropped_repeats', `Repeats past the ${MAX_REPEATS} that one line may stand for`);
  const rotations = context.counter('rotations', 'Times that a log began anew');
  const failures = context.counter('failed_looks', 'Times that a log could not be read');

  function publish(event: EventInit): void {
    try {
      // The follower waits for the disk, and hears of its failure, when it has saved its position.
      session.publish(event)?.catch(() => {});
    } catch (error) {
      // The line is then read again.
      if (error instanceof UnavailableError) throw error;
      refused.add();
    }
  }

  async function start(entry: FileEntry, part: BrokerContext): Promise<void> {
    const { path, topic } = entry;
    const key = identify(entry);
    const read = await openLogReader(entry);
    const unfold = repeatReader();
    const trouble = new RecurringFault(log, failures, path);
    const follower = new Follower(entry, (await storage.list<Position>(POSITIONS)).get(key), {
      line(written, isWhole) {
        if (!written.trim()) return undefined;
        const { line: text, times } = isWhole ? unfold(written) : { line: written, times: 1 };
        const line = isWhole ? read(text, clock.now()) : undefined;
        const event = line ? { topic, ...line } : { topic: `${topic}/unparsed`, data: { line: text } };
        for (let count = 0; count < Math.min(times, MAX_REPEATS); count++) publish(event);
        if (!line) unparsed.add();
        if (times > MAX_REPEATS) surplus.add(times - MAX_REPEATS);
        return times > 10 ? 'enough' : undefined;
      },
      moved: (position) => storage.put(POSITIONS, key, position),
      saved: () => storage.saved(),
      rotated(gap) {
        rotations.add();
        if (gap)
          log.warn(`${path} began anew while it was not followed, and the rest of the old one is not beside it.`);
      },
    });
    let timer: Disposable | undefined;
    const look = async (): Promise<void> => {
      await follower.look().then(() => trouble.end(), trouble.report);
      if (!follower.stopped) timer = clock.after(context.settings.every, () => void (looking = look()));
    };
    // Its end is found before the start is over, so that no line written after that is passed over.
    await follower.begin().catch(trouble.report);
    let looking = look();
    part.own({
      async dispose() {
        follower.stopped = true;
        timer?.dispose();
        await looking;
        await follower.close();
      },
    });
  }

  context.followSettings(['every']);
  await runEntries(context, 'files', {
    identify,
    start,
    async prune(kept) {
      for (const key of (await storage.list(POSITIONS)).keys()) if (!kept.has(key)) storage.delete(POSITIONS, key);
    },
  });
}
