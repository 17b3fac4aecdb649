import { TocsinEvent, type EventOrigin } from '../../../sdk/internal.ts';
import { TRAIL_HEADER, isAdvertisement } from '../../kernel/publish/event-types.ts';
import { isAlarmValue } from '../../kernel/publish/retained.ts';
import type { Member } from '../member.ts';
import { NO_PARTITION, SEVERAL_PARTITIONS, isPublic, packEvents } from '../packing.ts';
import type { Letter, Packed, Shipped } from '../packing.ts';
import { SHARDS } from '../records.ts';
import { Heat } from './heat.ts';
import type { Route, Routes } from './routes.ts';
import { matchesOf, type Wants } from './wants.ts';

/** A parcel that is being filled. */
interface Load {
  rows: number[];
  partitions: Set<number>;
  /** False for a node that may have left before it reads this. */
  isKept: boolean;
}

/** Every node keeps the retained values, any may be the steward that stores an advertisement, and any shard may act on a trail. */
const concernsAll = ({ retained, topic, headers }: Packed['init']): boolean =>
  (retained === true && !isAlarmValue(topic)) || isAdvertisement(topic) || headers?.[TRAIL_HEADER] !== undefined;

/** Sorts one batch by the nodes that want its events. */
class Sorting {
  readonly loads: Map<string, Load>;
  readonly goesTo: number[] = [];
  readonly unsent = new Set<number>();
  readonly shards: Record<number, string> = {};
  /** Whether the present event is in the parcel of a node that will keep it. */
  isKept = false;
  private row = -1;
  private readonly byPartition: (Load | undefined)[];

  constructor(
    nodes: string[],
    keepers: string[],
    holders: (string | undefined)[],
    private readonly shardHolders: (string | undefined)[],
  ) {
    this.loads = new Map(
      nodes.map((node) => [node, { rows: [], partitions: new Set(), isKept: keepers.includes(node) }]),
    );
    this.byPartition = holders.map((holder) => this.loads.get(holder ?? ''));
  }

  next(): void {
    this.row = this.goesTo.push(NO_PARTITION) - 1;
    this.isKept = false;
  }

  toNode(node: string): void {
    const load = this.loads.get(node);
    if (load) this.put(load);
  }

  toPartition(number: number): void {
    const [before, load] = [this.goesTo[this.row], this.byPartition[number]];
    this.goesTo[this.row] = before === NO_PARTITION || before === number ? number : SEVERAL_PARTITIONS;
    (load?.partitions ?? this.unsent).add(number);
    if (load) this.put(load);
  }

  toShard(number: number): void {
    const holder = this.shardHolders[number] ?? '';
    this.shards[number] = this.loads.has(holder) ? holder : '';
    this.toNode(holder);
  }

  toAllNodes(): void {
    for (const load of this.loads.values()) this.put(load);
  }

  toAllPartitions(): void {
    for (const number of this.byPartition.keys()) this.toPartition(number);
  }

  private put({ rows, isKept }: Load): void {
    if (rows[rows.length - 1] !== this.row) rows.push(this.row);
    this.isKept ||= isKept;
  }
}

/** Stores the events that are published or detected at this node, in a parcel for each other node that wants some. */
export class Shipper {
  readonly heat = new Heat();
  /** The routes, and the position after which they hold. Absent until the node has caught up. */
  known: (() => { routes: Routes; seen: number }) | undefined;

  constructor(
    private readonly member: Member,
    private readonly wants: Wants,
    private readonly origin: EventOrigin,
  ) {}

  async ship(events: Packed[], signal = this.member.signal): Promise<Shipped> {
    if (!events.length) return { parts: [] };
    const { member, wants } = this;
    const { roster, parcels, id: from } = member;
    const contents = { count: events.length, from, turns: wants.turnsAt(events) };
    const others = roster.live.flatMap(({ node, state }) => (node === from || state === 'starting' ? [] : node));
    const keepers = roster.live.flatMap(({ node, state }) => (node !== from && state === 'ready' ? node : []));
    const known = this.known?.();
    if (!keepers.length || !known) return { contents, parts: [packEvents(events)] };

    const number = member.nextShipment();
    const sorting = new Sorting(others, keepers, roster.holders, roster.shardHolders);
    for (const event of events) {
      sorting.next();
      const { init, letter } = event;
      if (letter) this.address(letter, sorting);
      else this.route(event, known.routes.of(init.topic), sorting);
      if (isPublic(letter) && concernsAll(init)) sorting.toAllNodes();
      else if (isPublic(letter)) for (const node of wants.nodesFor(init.topic)) sorting.toNode(node);
      // So that it is in the history of two nodes.
      if (!sorting.isKept) sorting.toNode(keepers[number % keepers.length]!);
    }
    const { unsent, shards } = sorting;
    const shipment = { number, seen: known.seen, knew: wants.versionsOf(others), unsent: [...unsent], shards };
    const stored = [...sorting.loads]
      .filter(([, { rows }]) => rows.length)
      .map(async ([to, { rows, partitions }]) => {
        const labels = { rows, goesTo: rows.map((row) => sorting.goesTo[row]!) };
        const bytes = packEvents(
          rows.map((row) => events[row]!),
          labels,
        );
        return { to, at: await parcels.put(number, to, bytes, signal), partitions: [...partitions] };
      });
    return {
      contents: { ...contents, shipment: { ...shipment, parcels: await Promise.all(stored) } },
      parts: [],
    };
  }

  private address(letter: Letter, sorting: Sorting): void {
    const { to } = letter;
    if (to === 'steward') sorting.toAllNodes();
    else for (const number of to === 'shards' ? SHARDS : [to]) sorting.toShard(number);
    if ('notify' in letter)
      for (const node of this.wants.nodesFor(matchesOf(letter.subscription))) sorting.toNode(node);
  }

  /** From its bytes, as the partition will read it. */
  private eventOf({ init, source, id, body }: Packed): TocsinEvent {
    const { topic, contentType, form, headers, untypedHeaders, priority, retained, native } = init;
    const plain = { topic, id, body, contentType, form, headers, untypedHeaders, priority, retained, native };
    return new TocsinEvent(plain, 0, 0, source, this.origin);
  }

  private route(packed: Packed, routes: Route[], sorting: Sorting): void {
    let event: TocsinEvent | undefined;
    const isSampled = Heat.isSampled();
    for (const { keyOf, partitionOf } of routes) {
      if (!partitionOf) return sorting.toAllPartitions();
      // One with no key is counted where the empty key is.
      const key = keyOf?.((event ??= this.eventOf(packed)));
      // Its adapter may have failed on this node alone.
      if (event?.fault !== undefined) return sorting.toAllPartitions();
      const partition = partitionOf(key ?? null);
      sorting.toPartition(partition);
      if (isSampled) this.heat.note({ partition, kind: key ? 'key' : 'topic', name: key || packed.init.topic });
    }
  }
}
