import { TopicTree, disposable, type Disposable, type Interest } from '../../../sdk/internal.ts';
import type { Pipeline } from '../../kernel/pipeline/pipeline.ts';
import type { Member } from '../member.ts';

const WANTS = 'wants';
/** More topic filters than this are told by their first levels. */
const MAX_FILTERS = 1000;
const MAX_CACHED_TOPICS = 100_000;

/** `version` is the time at which it was made, on its node's own clock. */
type Statement = { node: string; version: number; filters: string[] };

/** A client of another node. Publishers' proxies and links are served by the steward, and send it only what somebody wants. */
class StandIn implements Interest {
  constructor(readonly topic: string) {}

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

/** Which topics each node's clients want. A node says so at each change, and again each second, since that may be lost. */
export class Wants {
  private own = new Set<string>();
  private version = performance.now();
  /** A writer that has an earlier statement may leave out something that this node wants. */
  private widenedAt = this.version;
  private isStale = true;
  private readonly others = new Map<string, Statement & { standIns: Map<string, Disposable> }>();
  private tree: TopicTree<string[]> | undefined;
  private readonly cache = new Map<string, string[]>();

  constructor(
    private readonly member: Member,
    private readonly pipeline: Pick<Pipeline, 'receivers' | 'watching' | 'beat'>,
    private readonly isSteward: boolean,
  ) {}

  start(): Disposable[] {
    const { switchboard, roster } = this.member;
    const changed = ([target]: [unknown, unknown]): void => {
      if (this.isStale || target instanceof StandIn) return;
      this.isStale = true;
      setImmediate(() => this.isStale && this.state());
    };
    const forget = (isGone: (node: string) => boolean): void => {
      for (const node of this.others.keys()) if (isGone(node)) this.follow(node, undefined);
    };
    const listening = [
      this.pipeline.receivers.changed.listen(changed),
      this.pipeline.watching.router.changed.listen(changed),
      this.pipeline.beat.listen(() => this.state()),
      switchboard.onAnnounced(WANTS, (note) => this.hear(note as Statement)),
      roster.changed.listen(() => forget((node) => !roster.has(node))),
      disposable(() => forget(() => true)),
    ];
    this.state();
    return listening;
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

  nodesFor(topic: string): string[] {
    let nodes = this.cache.get(topic);
    if (nodes) return nodes;
    if (this.cache.size >= MAX_CACHED_TOPICS) this.cache.clear();
    if (!this.tree) {
      const tree = (this.tree = new TopicTree());
      for (const { node, filters } of this.others.values())
        for (const filter of filters) tree.set(filter, [...(tree.get(filter) ?? []), node]);
    }
    this.cache.set(topic, (nodes = [...new Set(this.tree.match(topic).flat())]));
    return nodes;
  }

  private state(): void {
    const { switchboard, id: node } = this.member;
    if (this.isStale) this.review();
    switchboard.announce(WANTS, { node, version: this.version, filters: [...this.own] } satisfies Statement);
  }

  private review(): void {
    const { receivers, watching } = this.pipeline;
    // What is durable is stored by the steward alone.
    const live = [...receivers.targets].filter(
      (each) => !(each instanceof StandIn) && (this.isSteward || !each.durable),
    );
    const filters = widened(new Set([...live, ...watching.router.targets].map(({ topic }) => topic)));
    const isWider = [...filters].some((filter) => !this.own.has(filter));
    if (isWider || filters.size < this.own.size) this.version = Math.max(performance.now(), this.version + 0.001);
    if (isWider) this.widenedAt = this.version;
    [this.own, this.isStale] = [filters, false];
  }

  private hear(statement: Statement): void {
    const old = this.others.get(statement.node);
    if (old?.version !== statement.version) this.follow(statement.node, statement);
    if (!old && this.member.roster.has(statement.node)) this.state();
  }

  private follow(node: string, statement: Statement | undefined): void {
    const old = this.others.get(node)?.standIns;
    const standIns = new Map<string, Disposable>();
    for (const topic of (this.isSteward && statement?.filters) || [])
      standIns.set(topic, old?.get(topic) ?? this.pipeline.receivers.add(new StandIn(topic)));
    for (const [topic, standIn] of old ?? []) if (!standIns.has(topic)) standIn.dispose();
    if (statement) this.others.set(node, { ...statement, standIns });
    else this.others.delete(node);
    this.tree = undefined;
    this.cache.clear();
  }
}
