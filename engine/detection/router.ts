import {
  Signal,
  TopicTree,
  asTruth,
  disposable,
  type Compile,
  type ConditionIndex,
  type Disposable,
  type EngineServices,
  type Evaluate,
  type Expression,
  type Filter,
  type TocsinEvent,
} from '../contracts/index.ts';

const MAX_CACHED_TOPICS = 100_000;
const NOBODY: readonly never[] = [];

export interface Routed {
  /** A topic filter. */
  readonly topic: string;
  readonly condition?: Expression | undefined;
  /** The id of the filter that it is pinned to. */
  readonly filter?: string | undefined;
}

/** The conditional targets of one topic filter that use one filter service. */
interface Group<Target> {
  readonly pinned: string | undefined;
  readonly targets: Set<Target>;
  filter: Filter;
  index: ConditionIndex<Target>;
  /** The index that is being filled to take over. */
  next?: ConditionIndex<Target> | undefined;
}

interface Route<Target> {
  readonly plain: Set<Target>;
  /** The same as a list, which is made when an event needs it and is never changed. */
  listed: Target[] | undefined;
  groups: Group<Target>[];
}

/** Stands in while no filter runs, so that a client's selector keeps its meaning. */
const ONE_BY_ONE: Filter = {
  createIndex<Target>(compile: Compile): ConditionIndex<Target> {
    const tests = new Map<Target, Evaluate>();
    return {
      add: (condition, target) => void tests.set(target, compile(condition)),
      remove: (target) => void tests.delete(target),
      match(event, found) {
        for (const [target, test] of tests) if (asTruth(test(event))) found.push(target);
      },
    };
  },
};

/** Finds who wants an event: by topic here, and then by condition in the filter service. */
export class Router<Target extends Routed> implements Disposable {
  readonly targets = new Set<Target>();
  readonly changed = new Signal<[Target, 'added' | 'removed']>();
  private readonly tree = new TopicTree<Route<Target>>();
  private readonly groups = new Set<Group<Target>>();
  private readonly cache = new Map<string, Route<Target>[]>();
  private lastTopic: string | undefined;
  private lastRoutes: Route<Target>[] = [];
  private readonly listening: Disposable;

  constructor(
    private readonly services: EngineServices,
    private readonly compile: Compile,
  ) {
    this.listening = services.changed.listen(() => this.leaveStoppedFilters());
  }

  add(target: Target): Disposable {
    const [entered, listed] = [this.enter(target), this.list(target)];
    return disposable(() => {
      entered.dispose();
      listed.dispose();
    });
  }

  /** Only makes it known, as for one that another target stands in for. */
  list(target: Target): Disposable {
    this.targets.add(target);
    this.changed.emit([target, 'added']);
    return disposable(() => {
      this.targets.delete(target);
      this.changed.emit([target, 'removed']);
    });
  }

  /** Only routes to it. */
  enter(target: Target): Disposable {
    let route = this.tree.get(target.topic);
    const group =
      target.condition && (route?.groups.find(({ pinned }) => pinned === target.filter) ?? this.newGroup(target));
    // First, since it may throw, and nothing must then be left behind.
    group?.index.add(target.condition!, target);
    if (!route) {
      this.tree.set(target.topic, (route = { plain: new Set(), listed: undefined, groups: [] }));
      this.forget(target.topic);
    }
    if (group && !this.groups.has(group)) {
      this.groups.add(group);
      route.groups = [...route.groups, group];
    }
    (group?.targets ?? route.plain).add(target);
    route.listed = undefined;
    return disposable(() => this.remove(target, route, group));
  }

  /** The targets that want every event of a topic, if no more need be known. Most topics have one route and no conditions. */
  answerFor(topic: string): readonly Target[] | undefined {
    if (this.tree.isEmpty) return NOBODY;
    const routes = this.routesOf(topic);
    if (routes.length === 0) return NOBODY;
    const only = routes[0]!;
    return routes.length === 1 && only.groups.length === 0 ? (only.listed ??= [...only.plain]) : undefined;
  }

  /** The targets that want the event, in no particular order. */
  match(event: TocsinEvent): readonly Target[] {
    const answer = this.answerFor(event.topic);
    if (answer) return answer;
    const routes = this.routesOf(event.topic);
    const found: Target[] = [];
    for (const { plain, groups } of routes) {
      if (plain.size) for (const target of plain) found.push(target);
      for (const group of groups) this.matchGroup(group, event, found);
    }
    return found;
  }

  /** The targets on a topic that have a condition, whether or not it is true. */
  conditional(topic: string): Target[] {
    return this.routesOf(topic).flatMap(({ groups }) => groups.flatMap(({ targets }) => [...targets]));
  }

  /**
   * Moves each condition to the filter that should have it, with a pause after each, in which events and conditions may
   * come and go. A new index is whole before it takes over, so an event meets the old one or the new one.
   */
  *move(groups: Iterable<Group<Target>> = this.groups): Generator<void> {
    for (const group of groups) {
      const filter = this.filterFor(group.pinned);
      if (filter === group.filter) continue;
      const index = (group.next = filter.createIndex<Target>(this.compile));
      try {
        for (const target of group.targets) {
          index.add(target.condition!, target);
          yield;
        }
        // Otherwise a filter stopped meanwhile, and the group has moved on without this.
        if (group.next === index && filter === this.filterFor(group.pinned)) Object.assign(group, { filter, index });
      } finally {
        if (group.next === index) group.next = undefined;
      }
    }
  }

  dispose(): void {
    this.listening.dispose();
  }

  private routesOf(topic: string): Route<Target>[] {
    if (topic === this.lastTopic) return this.lastRoutes;
    let routes = this.cache.get(topic);
    if (!routes) {
      if (this.cache.size >= MAX_CACHED_TOPICS) this.cache.clear();
      this.cache.set(topic, (routes = this.tree.match(topic)));
    }
    this.lastTopic = topic;
    return (this.lastRoutes = routes);
  }

  private forget(filter: string): void {
    this.lastTopic = undefined;
    if (/[+#]/.test(filter)) this.cache.clear();
    else this.cache.delete(filter);
  }

  private remove(target: Target, route: Route<Target>, group: Group<Target> | undefined): void {
    (group?.targets ?? route.plain).delete(target);
    route.listed = undefined;
    group?.index.remove(target);
    group?.next?.remove(target);
    if (group?.targets.size === 0) {
      this.groups.delete(group);
      route.groups = route.groups.filter((each) => each !== group);
    }
    if (route.plain.size || route.groups.length) return;
    this.tree.delete(target.topic);
    this.forget(target.topic);
  }

  private filterFor(pinned: string | undefined): Filter {
    return this.services.instance('filter', pinned) ?? ONE_BY_ONE;
  }

  private newGroup({ filter: pinned }: Target): Group<Target> {
    const filter = this.filterFor(pinned);
    return { pinned, filter, targets: new Set(), index: filter.createIndex(this.compile) };
  }

  /** A filter that throws is marked as failed, and the event still finds all that want it. */
  private matchGroup(group: Group<Target>, event: TocsinEvent, found: Target[]): void {
    const before = found.length;
    try {
      group.index.match(event, found);
    } catch (error) {
      const failed = this.services.running('filter').find(({ instance }) => instance === group.filter);
      if (!failed) throw error;
      this.services.fail(failed.id, error);
      found.length = before;
      Object.assign(group, { filter: ONE_BY_ONE, index: ONE_BY_ONE.createIndex<Target>(this.compile) });
      for (const target of group.targets) group.index.add(target.condition!, target);
      group.index.match(event, found);
    }
  }

  private leaveStoppedFilters(): void {
    const running = new Set(this.services.running('filter').map(({ instance }) => instance));
    void [...this.move([...this.groups].filter(({ filter }) => !running.has(filter)))];
  }
}
