import {
  fromRecord,
  toRecord,
  topicMatches,
  type Data,
  type Disposable,
  type EventOrigin,
  type EventRecord,
} from '../../../sdk/internal.ts';
import { LARGEST_KEPT, type Flow, type SavedFlow, type Traffic } from '../../kernel/publish/traffic.ts';
import { askOthers } from '../asking.ts';
import type { Member } from '../member.ts';

const NEWS = 'news';
/** Unasked, a node tells of so many flows in so many seconds, so that the cost does not grow with their number. */
const [FLOWS_AT_ONCE, BEATS_APART] = [500, 5];
/** About what a flow takes beside its last event's body. */
const FLOW_BYTES = 500;
/** A body may take six times its size as JSON. */
const MAX_BYTES = 2 ** 16;

interface Note {
  /** How many events were counted since the last note, in any flow. */
  total: number;
  flows: (SavedFlow & { last?: EventRecord | undefined })[];
}

/** Each node counts what is published at it and tells the others, so that any of them knows all topics and their last values. */
export class News {
  /** Those that have waited longest are first. */
  private readonly untold = new Map<Flow, { count: number }>();
  private total = 0;

  constructor(
    private readonly member: Member,
    private readonly traffic: Traffic,
    private readonly origin: EventOrigin,
  ) {}

  start(): Disposable[] {
    const { switchboard } = this.member;
    return [
      switchboard.onAnnounced(NEWS, (note) => this.hear(note as unknown as Note)),
      switchboard.answer<string>(NEWS, (filter) => (this.tell(Infinity, filter), null)),
      this.traffic.gone.listen((flow) => this.untold.delete(flow)),
      { dispose: () => this.tell(Infinity) },
    ];
  }

  counted(flow: Flow): void {
    const known = this.untold.get(flow);
    if (known) known.count++;
    else this.untold.set(flow, { count: 1 });
    this.total++;
  }

  /** Resolves once the others have told all that they have on these topics. Their answers come after their notes. */
  async gather(filter = '#'): Promise<void> {
    await askOthers(this.member, NEWS, filter);
  }

  beat(count: number): void {
    this.tell(count % BEATS_APART ? 0 : FLOWS_AT_ONCE);
  }

  private tell(most: number, filter = '#'): void {
    let [flows, bytes] = [[] as Note['flows'], 0];
    const send = (): void => {
      this.member.switchboard.announce(NEWS, { total: this.total, flows } satisfies Note as unknown as Data);
      [flows, bytes, this.total] = [[], 0, 0];
    };
    for (const [flow, { count }] of this.untold) {
      if (filter !== '#' && !topicMatches(filter, flow.topic)) continue;
      if (most-- === 0) break;
      const { source, topic, simulated, provenance, sharing, lastSeen, sequence, holdsMatches } = flow;
      const last = flow.last && flow.last.size <= LARGEST_KEPT ? flow.last : undefined;
      if (flows.length && bytes + (last?.size ?? 0) > MAX_BYTES) send();
      bytes += FLOW_BYTES + (last?.size ?? 0);
      const labels = { source, topic, simulated, provenance, sharing, holdsMatches };
      flows.push({ ...labels, count, lastSeen, sequence, last: last && toRecord(last) });
      this.untold.delete(flow);
    }
    if (flows.length || this.total) send();
  }

  private hear({ total, flows }: Note): void {
    this.traffic.total += total;
    for (const { last, ...flow } of flows) this.traffic.hear(flow, last && fromRecord(last, this.origin));
  }
}
