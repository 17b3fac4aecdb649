import { disposable, type Disposable, type Interest, type Signal } from '../../../sdk/internal.ts';
import type { Pipeline } from '../../kernel/pipeline/pipeline.ts';
import type { Member } from '../member.ts';
import type { Packed } from '../packing.ts';
import type { Contents } from '../records.ts';
import { TopicIndex } from './topic-index.ts';

const WANTS = 'wants';
/** More topic filters than this are told by their first levels. */
const MAX_FILTERS = 1000;
const MATCHES = '$tocsin/matches-of/';

/** Stands for a subscription's matches among the topics that a node wants. With `#`, for those of all. */
export const matchesOf = (subscription: string): string => MATCHES + subscription;

/** What the clients of one place want. A place is a node itself, by its id, or a shard there, by its subject. */
interface Wanted {
  live: string[];
  durable: string[];
  turns: [name: string, topic: string][];
}

/** `version` is the time at which it was made, on its node's own clock. */
type Statement = { node: string; version: number; places: Record<string, Wanted> };

/** Tells what a place wants now. */
export interface Wanting {
  readonly changed: readonly { listen(listener: (change: [target: unknown, how: unknown]) => void): Disposable }[];
  targets(): Pick<Interest, 'topic' | 'durable'>[];
}

/** A client elsewhere. Publishers' proxies and links are served by the steward, and send it only what somebody wants. */
class StandIn implements Interest {
  constructor(
    readonly topic: string,
    readonly durable: boolean,
  ) {}

  receive(): void {}
}

export function widened(filters: Set<string>): Set<string> {
  for (let depth = 3; depth >= 0 && filters.size > MAX_FILTERS; depth--) {
    const cut = (levels: string[]): string[] => {
      // No wildcard stands for a first level that begins with $.
      const kept = Math.max(depth, Number(levels[0]!.startsWith('$')));
      return levels.length > kept ? [...levels.slice(0, kept), '#'] : levels;
    };
    filters = new Set([...filters].map((filter) => cut(filter.split('/')).join('/')));
  }
  return filters;
}

const filtersOf = (places: Statement['places']): string[] =>
  Object.values(places).flatMap(({ live, durable }) => [...live, ...durable]);

/** Which topics each node's clients want. A node says so at each change, and again each second, since that may be lost. */
export class Wants {
  /** Of the entry that is being delivered. */
  turns: Contents['turns'];
  private readonly here = new Map<string, Wanting>();
  private readonly extras = new Set<{ place: string; topic: string; turn?: string | undefined }>();
  private wantedMatches = new Set<string>();
  private own: Statement;
  /** A writer that has an earlier statement may leave out something that this node wants. */
  private widenedAt = performance.now();
  private isStale = true;
  private readonly others = new Map<string, Statement>();
  /** By place. A shard's stays while that changes hands, since its sessions go on collecting. */
  private readonly places = new Map<string, Wanted & { by: Statement }>();
  private readonly nodes = new TopicIndex(() =>
    [...this.others.values()].flatMap(({ node, places }) => filtersOf(places).map((topic) => [topic, node] as const)),
  );
  private readonly takers = new TopicIndex(() =>
    [...this.places].flatMap(([place, { turns }]) => turns.map(([name, topic]) => [topic, { name, place }] as const)),
  );
  private receivers: Pipeline['receivers'] | undefined;
  private standIns = new Map<string, Disposable>();

  constructor(private readonly member: Member) {
    this.own = { node: member.id, version: this.widenedAt, places: {} };
  }

  start(beat: Signal<number>): Disposable[] {
    const { switchboard, roster } = this.member;
    const forget = (): void => {
      for (const node of this.others.keys()) if (!roster.has(node)) this.follow(node, undefined);
    };
    const listening = [
      beat.listen(() => this.state()),
      switchboard.onAnnounced(WANTS, (note) => this.hear(note as unknown as Statement)),
      roster.changed.listen(forget),
    ];
    this.state();
    return listening;
  }

  /** Until the result is disposed, this node wants what the place does. */
  host(place: string, wanting: Wanting): Disposable {
    const listening = wanting.changed.map((each) =>
      each.listen(([target]) => target instanceof StandIn || this.outdate()),
    );
    this.here.set(place, wanting);
    this.outdate();
    return disposable(() => {
      for (const each of listening) each.dispose();
      this.here.delete(place);
      this.outdate();
    });
  }

  /** One more topic for a place. With `turn`, the place takes turns at it under that name. */
  add(place: string, topic: string, turn?: string): Disposable {
    const extra = { place, topic, turn };
    const changed = (): void => {
      const topics = Array.from(this.extras, (each) => each.topic).filter((each) => each.startsWith(MATCHES));
      this.wantedMatches = new Set(topics.map((each) => each.slice(MATCHES.length)));
      this.outdate();
    };
    this.extras.add(extra);
    changed();
    return disposable(() => (this.extras.delete(extra), changed()));
  }

  /** On the steward. */
  standInAt(receivers: Pipeline['receivers']): void {
    this.receivers = receivers;
    this.standIn();
    this.outdate();
  }

  /** Whether a writer that had this statement of this node's has sent it all that its clients now want. */
  isCovered(version: number | undefined): boolean {
    if (this.isStale) this.state();
    return version !== undefined && version >= this.widenedAt;
  }

  versionsOf(nodes: string[]): Record<string, number> {
    return Object.fromEntries(
      nodes.flatMap((node) => (this.others.has(node) ? [[node, this.others.get(node)!.version]] : [])),
    );
  }

  /** Whether somebody here has asked for a subscription's matches as such. */
  has(subscription: string): boolean {
    return this.wantedMatches.has('#') || this.wantedMatches.has(subscription);
  }

  nodesFor(topic: string): string[] {
    return this.nodes.of(topic);
  }

  turnsAt(events: Packed[]): Contents['turns'] {
    if (this.isStale) this.state();
    if (this.takers.isEmpty) return undefined;
    const turns: Record<string, string[]> = {};
    for (const { name, place } of new Set(events.flatMap(({ init }) => this.takers.of(init.topic))))
      (turns[name] ??= []).push(place);
    return turns;
  }

  private outdate(): void {
    if (!this.isStale) setImmediate(() => this.isStale && this.state());
    this.isStale = true;
  }

  private state(): void {
    if (this.isStale) this.review();
    this.member.switchboard.announce(WANTS, this.own as never);
  }

  private wantedIn(place: string, wanting: Wanting): Wanted {
    const targets = wanting.targets().filter((each) => !(each instanceof StandIn));
    const extras = [...this.extras].filter((extra) => extra.place === place);
    const topics = (some: { topic: string }[]): string[] => [...widened(new Set(some.map(({ topic }) => topic)))];
    return {
      live: topics([...targets.filter(({ durable }) => !durable), ...extras.filter(({ turn }) => turn === undefined)]),
      durable: topics(targets.filter(({ durable }) => durable)),
      turns: [...new Map(extras.flatMap(({ turn, topic }) => (turn === undefined ? [] : [[turn, topic] as const])))],
    };
  }

  private review(): void {
    const { own } = this;
    const places = Object.fromEntries([...this.here].map(([place, wanting]) => [place, this.wantedIn(place, wanting)]));
    this.isStale = false;
    if (JSON.stringify(places) === JSON.stringify(own.places)) return;
    const before = new Set(filtersOf(own.places));
    this.own = { node: own.node, places, version: Math.max(performance.now(), own.version + 0.001) };
    if (filtersOf(places).some((filter) => !before.has(filter))) this.widenedAt = this.own.version;
    this.follow(own.node, this.own);
  }

  private hear(statement: Statement): void {
    const old = this.others.get(statement.node);
    // A node that was frozen may have spoken for a shard that it had lost.
    const isOverruled = Object.keys(statement.places).some((place) => this.places.get(place)?.by !== old);
    if (old?.version !== statement.version || isOverruled) this.follow(statement.node, statement);
    if (!old && this.member.roster.has(statement.node)) this.state();
  }

  private follow(node: string, statement: Statement | undefined): void {
    if (!statement) for (const known of [this.others, this.places]) known.delete(node);
    else if (statement !== this.own) this.others.set(node, statement);
    for (const by of new Set([statement ?? this.own, this.own]))
      for (const [place, wanted] of Object.entries(by.places)) this.places.set(place, { ...wanted, by });
    this.nodes.clear();
    this.takers.clear();
    this.standIn();
  }

  private standIn(): void {
    const { receivers, standIns: old } = this;
    if (!receivers) return;
    this.standIns = new Map();
    const keep = (topic: string, durable: boolean): void => {
      const name = `${durable} ${topic}`;
      if (topic.startsWith(MATCHES) || this.standIns.has(name)) return;
      this.standIns.set(name, old.get(name) ?? receivers.add(new StandIn(topic, durable)));
    };
    for (const [place, { live, durable }] of this.places) {
      if (place === this.member.id) continue;
      for (const topic of live) keep(topic, false);
      for (const topic of durable) keep(topic, true);
    }
    for (const [name, standIn] of old) if (!this.standIns.has(name)) standIn.dispose();
  }
}
