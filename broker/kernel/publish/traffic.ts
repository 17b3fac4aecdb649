import {
  Signal,
  SIMULATED_TOPICS,
  formatTime,
  toRecord,
  type EventRecord,
  type FieldInfo,
  type Labelled,
  type Provenance,
  type TocsinEvent,
  type TopicInfo,
} from '../../../sdk/internal.ts';
import { observeFields } from '../../../engine/detection/observed-fields.ts';
import { Pulse } from './pulse.ts';

const RATE_WINDOW = 10_000;
const MAX_SAMPLES = 4;
/** A larger last value is not worth its memory. The newest events of its topic are still in history. */
export const LARGEST_KEPT = 65_536;

type Moment = Pick<TocsinEvent, 'sequence' | 'arrival'>;

/** What one source has published on one topic, for one circle of readers. */
export class Flow {
  count = 0;
  lastSeen = 0;
  /** That of its last event. */
  sequence = 0;
  last: TocsinEvent | undefined;
  /** What {@link count} was at some recent times, oldest first. */
  private readonly marks: { time: number; count: number }[] = [];
  private samples: TocsinEvent[] = [];
  private observed: Map<string, FieldInfo> | undefined;
  /** Whether anything was published since the last sweep. */
  fresh = false;
  holdsMatches = false;

  constructor(
    readonly source: string,
    readonly topic: string,
    readonly simulated: boolean,
    readonly provenance: Provenance | undefined,
    readonly sharing: TocsinEvent['sharing'],
  ) {}

  /** How many came since the last sweep. */
  get news(): number {
    return this.fresh ? this.count - this.marks.at(-1)!.count : 0;
  }

  /** Called for the first event after each sweep. */
  wake(time: number): void {
    this.fresh = true;
    this.marks.push({ time, count: this.count });
    while (this.marks[0]!.time < time - RATE_WINDOW) this.marks.shift();
  }

  /** Corrects its count, and not its rate. */
  recount(count: number): void {
    for (const mark of this.marks) mark.count += count - this.count;
    this.count = count;
  }

  /** Gives the bytes by which what it keeps has grown. */
  sweep(mayKeep: boolean): number {
    const before = this.keptBytes;
    this.fresh = false;
    const { last } = this;
    if (last && mayKeep && last.size <= LARGEST_KEPT) {
      this.samples = [...this.samples.slice(1 - MAX_SAMPLES), last.keep()];
    } else [this.last, this.samples] = [undefined, []];
    return this.keptBytes - before;
  }

  /** That of the oldest event that it still knows anything of. */
  get oldest(): number {
    return this.samples[0]?.sequence ?? this.sequence;
  }

  get keptBytes(): number {
    return this.samples.reduce((sum, { size }) => sum + size, 0);
  }

  /** Events a second, lately. */
  rate(now: number): number {
    const first = this.marks.find(({ time }) => time > now - RATE_WINDOW);
    if (!first) return 0;
    // A flow that has only just begun is measured over its own age.
    const span = first.count === 0 ? Math.max(1000, now - first.time) : RATE_WINDOW;
    return ((this.count - first.count) * 1000) / span;
  }

  /** Bodies are parsed here, when someone asks, and never on the way of an event. */
  fields(): FieldInfo[] {
    this.observed ??= new Map();
    for (const event of new Set([...this.samples, this.last])) if (event) observeFields(event, this.observed);
    return [...this.observed.values()];
  }
}

export type SavedFlow = Pick<
  Flow,
  'source' | 'topic' | 'simulated' | 'provenance' | 'sharing' | 'count' | 'lastSeen' | 'sequence' | 'holdsMatches'
>;

const keyOf = ({ topic, provenance, sharing }: Labelled): string =>
  provenance === undefined ? topic : `${topic}\0${provenance}${sharing ?? ''}`;

export const nameOf = (flow: SavedFlow): string => `${flow.source}\0${keyOf(flow)}`;

export type FlowRecord = SavedFlow & { last?: EventRecord | undefined };

export function flowRecord(flow: Flow, withLast: boolean): FlowRecord {
  const { source, topic, simulated, provenance, sharing, count, lastSeen, sequence, holdsMatches } = flow;
  const last = withLast && flow.last ? toRecord(flow.last) : undefined;
  return { source, topic, simulated, provenance, sharing, count, lastSeen, sequence, holdsMatches, last };
}

/** It is simulated if any flow is, so that made-up events never pass for real ones. */
export function totalOf(flows: Flow[], now: number): Pick<TopicInfo, 'count' | 'rate' | 'lastSeen' | 'simulated'> {
  let [count, rate, lastSeen, simulated] = [0, 0, 0, false];
  for (const flow of flows) {
    count += flow.count;
    rate += flow.rate(now);
    lastSeen = Math.max(lastSeen, flow.lastSeen);
    simulated ||= flow.simulated;
  }
  return { count, rate: Math.round(rate * 1000) / 1000, lastSeen: formatTime(lastSeen), simulated };
}

/** Counts what each source publishes on each topic. At its bound it forgets the flows that were quiet longest. */
export class Traffic {
  total = 0;
  forgotten = 0;
  /** Changes whenever a flow comes or goes. */
  version = 0;
  readonly pulse = new Pulse();
  /** Emitted with each flow that has changed, at the next sweep; and with each that is forgotten. */
  readonly swept = new Signal<Flow>();
  readonly gone = new Signal<Flow>();
  private readonly sources = new Map<string, Map<string, Flow>>();
  private readonly simulatedSources = new Set<string>();
  /** Those that have had events since the last sweep. */
  fresh: Flow[] = [];
  private previous: Flow | undefined;
  private size = 0;
  private keptBytes = 0;

  constructor(private readonly bounds: { maxFlows: number; maxBytes: number }) {}

  markSimulated(source: string): void {
    this.simulatedSources.add(source);
  }

  /** The matches of a pattern over made-up events are made up too, and only their topic can say so. */
  isSimulated({ source, topic }: { source: string; topic: string }): boolean {
    return this.simulatedSources.has(source) || topic.startsWith(SIMULATED_TOPICS);
  }

  /** In a cluster `count` is 0 for an event that another node counts. */
  count(event: TocsinEvent, count = 1): Flow {
    const { previous } = this;
    const isSame =
      previous?.topic === event.topic && previous.source === event.source && previous.provenance === undefined;
    const flow = isSame && event.provenance === undefined ? previous : this.flowOf(event);
    this.previous = flow;
    this.add(flow, count, event, event);
    this.total += count;
    if (event.form !== 'match') return flow;
    flow.holdsMatches = true;
    this.pulse.matched(event);
    return flow;
  }

  /** Takes in what another node has counted of a flow since it last told. */
  hear(news: SavedFlow, last: TocsinEvent | undefined): Flow {
    const { source, simulated, count, sequence, lastSeen: arrival } = news;
    if (simulated && !news.topic.startsWith(SIMULATED_TOPICS)) this.markSimulated(source);
    const flow = this.flowOf(news);
    flow.holdsMatches ||= news.holdsMatches;
    this.add(flow, count, { sequence, arrival }, last);
    return flow;
  }

  /** Takes in a flow from before the start. */
  restore(saved: SavedFlow, last: TocsinEvent | undefined): Flow {
    const { source, simulated, count, lastSeen, sequence, holdsMatches } = saved;
    if (simulated && !saved.topic.startsWith(SIMULATED_TOPICS)) this.markSimulated(source);
    const flow = Object.assign(this.flowOf(saved), { count, lastSeen, sequence, holdsMatches, last });
    this.keptBytes += flow.sweep(this.keptBytes < this.bounds.maxBytes);
    if (last?.form === 'match') this.pulse.keep(last);
    return flow;
  }

  /** Counts an event from before the start, unless its flow has it already. */
  catchUp(event: TocsinEvent): void {
    const flow = this.flowOf(event);
    if (event.sequence <= flow.sequence) return;
    if (!flow.fresh) this.fresh.push(flow);
    Object.assign(flow, { fresh: true, lastSeen: event.arrival, sequence: event.sequence, last: event });
    flow.count++;
    if (event.form !== 'match') return;
    flow.holdsMatches = true;
    this.pulse.keep(event);
  }

  /** To be called about once a second. */
  beat(time: number): void {
    this.pulse.beat(time, this.total, this.fresh);
    this.sweep();
  }

  /** Lets go of the network buffers that the last events came in. */
  sweep(): void {
    for (const flow of this.fresh) {
      this.keptBytes += flow.sweep(this.keptBytes - flow.keptBytes < this.bounds.maxBytes);
      this.swept.emit(flow);
    }
    this.fresh = [];
  }

  flows(): Flow[] {
    return [...this.sources.values()].flatMap((topics) => [...topics.values()]);
  }

  forget(flows: Flow[]): void {
    this.sweep();
    for (const flow of flows) {
      const { source, keptBytes } = flow;
      const topics = this.sources.get(source)!;
      topics.delete(keyOf(flow));
      if (!topics.size) this.sources.delete(source);
      this.keptBytes -= keptBytes;
      this.gone.emit(flow);
    }
    this.size -= flows.length;
    this.previous = undefined;
    this.version++;
  }

  private add(flow: Flow, count: number, { sequence, arrival }: Moment, last: TocsinEvent | undefined): void {
    if (!flow.fresh) {
      flow.wake(arrival);
      this.fresh.push(flow);
    }
    flow.count += count;
    if (sequence < flow.sequence) return;
    flow.lastSeen = arrival;
    flow.sequence = sequence;
    flow.last = last;
  }

  private flowOf(event: Labelled & { source: string }): Flow {
    const { source, topic, provenance, sharing } = event;
    const key = keyOf(event);
    let flow = this.sources.get(source)?.get(key);
    if (flow) return flow;
    if (this.size >= this.bounds.maxFlows) this.forgetQuietest();
    if (!this.sources.has(source)) this.sources.set(source, new Map());
    this.sources.get(source)!.set(key, (flow = new Flow(source, topic, this.isSimulated(event), provenance, sharing)));
    this.size++;
    this.version++;
    return flow;
  }

  /** A quarter at a time, so that the sort is paid for by many new flows. */
  private forgetQuietest(): void {
    const flows = this.flows().sort((a, b) => a.lastSeen - b.lastSeen);
    const quietest = flows.slice(0, Math.ceil(flows.length / 4));
    this.forget(quietest);
    this.forgotten += quietest.length;
  }
}
