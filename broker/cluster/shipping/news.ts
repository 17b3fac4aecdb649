import { fromRecord, topicMatches, type Data, type Disposable, type EventOrigin } from '../../../sdk/internal.ts';
import {
  LARGEST_KEPT,
  flowRecord,
  nameOf,
  type Flow,
  type FlowRecord,
  type Traffic,
} from '../../kernel/publish/traffic.ts';
import { askOthers } from '../asking.ts';
import type { NodeLog } from '../history/node-log.ts';
import type { Member } from '../member.ts';

const [NEWS, FLOWS] = ['news', 'flows'];
/** Unasked, a node tells of so many flows in so many seconds, so that the cost does not grow with their number. */
const [FLOWS_AT_ONCE, BEATS_APART] = [500, 5];
/** About what a flow takes beside its last event's body. */
const FLOW_BYTES = 500;
/** A body may take six times its size as JSON. */
const MAX_BYTES = 2 ** 16;

const toldOf = (flow: Flow, count: number): FlowRecord => ({
  ...flowRecord(flow, (flow.last?.size ?? 0) <= LARGEST_KEPT),
  count,
});

interface Note {
  /** How many events were counted since the last note, in any flow. */
  total: number;
  flows: FlowRecord[];
}

/** Each node counts what is published at it and tells the others, so that any of them knows all topics and their last values. */
export class News {
  /** Those that have waited longest are first. */
  private readonly untold = new Map<Flow, { count: number }>();
  private total = 0;
  private learning: Promise<void> | undefined;

  constructor(
    private readonly member: Member,
    private readonly traffic: Traffic,
    private readonly origin: EventOrigin,
    private readonly read: (position: number) => Promise<unknown>,
    private readonly isErased: NodeLog['isErased'],
  ) {}

  start(): Disposable[] {
    const { switchboard } = this.member;
    this.forgetErased();
    // If that fails, it knows what it had, and what comes from now on.
    this.learning = this.learn().catch(() => undefined);
    return [
      switchboard.answer<number>(FLOWS, (from) => {
        this.tell(Infinity);
        const flows = this.traffic.flows().slice(from, from + FLOWS_AT_ONCE);
        return flows.map((flow) => toldOf(flow, flow.count));
      }),
      switchboard.onAnnounced(NEWS, (note) => this.hear(note as unknown as Note)),
      switchboard.answer<[string, number]>(NEWS, async ([filter, position]) => {
        // An event is counted only when its own node has read it back, which the asker may have done first.
        await this.read(position);
        this.tell(Infinity, filter);
      }),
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

  /** Resolves once the others have told all that they have on these topics, up to a position at least. Their answers come after their notes. */
  async gather(filter = '#', position = 0): Promise<void> {
    await this.learning;
    await askOthers(this.member, NEWS, [filter, position]);
  }

  /** For a node that was down when topics were forgotten, or has read of their events since. */
  forgetErased(): void {
    const { traffic } = this;
    const flows = traffic.flows().filter(({ topic, oldest }) => this.isErased({ topic, sequence: oldest }));
    const topics = new Set(flows.map(({ topic }) => topic));
    traffic.forget(flows);
    traffic.pulse.forget((topic) => topics.has(topic));
    for (const flow of flows) if (!this.isErased(flow)) traffic.hear(flow, flow.last);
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
      const told = toldOf(flow, count);
      const size = FLOW_BYTES + (told.last?.body.length ?? 0);
      if (flows.length && bytes + size > MAX_BYTES) send();
      bytes += size;
      flows.push(told);
      this.untold.delete(flow);
    }
    if (flows.length || this.total) send();
  }

  /** Takes what the node that has been there longest knows, in place of what this one had when it stopped. */
  private async learn(): Promise<void> {
    const { traffic, untold, member } = this;
    const [oldest] = member.roster.live.filter(({ state }) => state === 'ready').sort((a, b) => a.joined - b.joined);
    if (!oldest || oldest.joined >= member.presence.joined || member.presence.state !== 'starting') return;
    const stale = new Map(traffic.flows().map((flow) => [nameOf(flow), { flow, sequence: flow.sequence }]));
    // Or news that is still to be told might come here just before the count that lacks it.
    await askOthers(member, NEWS, ['#', 0]);
    for (let from = 0, page: FlowRecord[]; ; from += FLOWS_AT_ONCE) {
      page = await member.switchboard.ask<FlowRecord[]>(oldest.node, FLOWS, from);
      for (const { last, ...told } of page.filter((flow) => !this.isErased(flow))) {
        const flow = traffic.hear({ ...told, count: 0 }, last && fromRecord(last, this.origin));
        flow.recount(told.count + (untold.get(flow)?.count ?? 0));
        stale.delete(nameOf(told));
      }
      if (page.length < FLOWS_AT_ONCE) break;
    }
    // They were forgotten meanwhile.
    const gone = new Set([...stale.values()].flatMap(({ flow, sequence }) => (flow.sequence === sequence ? flow : [])));
    traffic.forget(traffic.flows().filter((flow) => gone.has(flow)));
  }

  private hear({ total, flows }: Note): void {
    this.traffic.total += total;
    for (const { last, ...flow } of flows)
      if (!this.isErased(flow)) this.traffic.hear(flow, last && fromRecord(last, this.origin));
  }
}
