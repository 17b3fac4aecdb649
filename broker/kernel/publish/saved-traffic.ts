import { fromRecord, type EventOrigin, type Storage } from '../../../sdk/internal.ts';
import type { TocsinEvent } from '../../../sdk/internal.ts';
import { ruleFor } from '../blocks/retention.ts';
import type { EventLog, Position } from '../log/event-log.ts';
import { scan } from '../log/scan.ts';
import { flowRecord, nameOf, type Flow, type FlowRecord, type Traffic } from './traffic.ts';

const [FLOWS, STANDING] = ['flows', 'traffic'];
const MAX_SAVED_AT_ONCE = 2000;
/** After a crash, so many of the newest events are read to bring the flows up to date. */
const [MAX_CAUGHT_UP, MAX_CAUGHT_UP_BYTES] = [100_000, 64 * 2 ** 20];
/** Sooner would wear a small computer's card for nothing. */
const INTERVAL = 60_000;

/** Lets topics, sources and last values outlive a restart. They are saved at leisure, and the log has what came since. */
export class SavedTraffic {
  /** Oldest change first. */
  private readonly changed = new Set<Flow>();
  /** When all was last saved. */
  private saved: Position | undefined;
  private readonly stored = new WeakSet<Flow>();

  constructor(
    private readonly traffic: Traffic,
    private readonly storage: Storage,
    private readonly log: EventLog,
  ) {
    traffic.swept.listen((flow) => this.changed.add(flow));
    traffic.gone.listen((flow) => {
      this.changed.delete(flow);
      if (this.stored.has(flow)) storage.delete(FLOWS, nameOf(flow));
    });
  }

  async load(origin: EventOrigin): Promise<void> {
    const { storage, traffic } = this;
    const [records, standing] = await Promise.all([storage.list<FlowRecord>(FLOWS), storage.list<number>(STANDING)]);
    for (const { last, ...record } of records.values())
      this.stored.add(traffic.restore(record, last && fromRecord(last, origin)));
    const events: TocsinEvent[] = [];
    let room = MAX_CAUGHT_UP_BYTES;
    const range = { after: standing.get('through'), newestFirst: true };
    await scan(this.log, range, (event) => events.push(event) < MAX_CAUGHT_UP && (room -= event.size) > 0);
    for (const event of events.reverse()) traffic.catchUp(event);
    traffic.sweep();
  }

  /** What is kept of them may have changed. */
  renew(): void {
    for (const flow of this.traffic.flows()) this.changed.add(flow);
  }

  /** To be called every few seconds. */
  saveIfDue(now: Position): void {
    const { sequence, time } = (this.saved ??= now);
    if (Math.abs(now.time - time) >= INTERVAL || now.sequence - sequence >= MAX_CAUGHT_UP / 2)
      this.save(now, MAX_SAVED_AT_ONCE);
  }

  save(now: Position, most = Infinity): void {
    const { changed, storage } = this;
    this.traffic.sweep();
    if (!changed.size) return;
    for (const flow of changed) {
      if (most-- === 0) return;
      changed.delete(flow);
      this.stored.add(flow);
      storage.put(FLOWS, nameOf(flow), flowRecord(flow, ruleFor(this.log.retention, flow.topic).maxAge > 0));
    }
    storage.put(STANDING, 'through', (this.saved = now).sequence);
  }
}
