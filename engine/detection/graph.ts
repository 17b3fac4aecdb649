import {
  TopicTree,
  eventNodesOf,
  topicMatches,
  type Notify,
  type Provenance,
  type Subscription,
} from '../contracts/index.ts';

interface Member {
  readonly subscription: Subscription;
  rank: number;
  durable: boolean;
  readonly provenance: Provenance;
  takes(provenance: Provenance): boolean;
}

export const topicsReadBy = ({ pattern }: Subscription): string[] => [
  ...new Set(eventNodesOf(pattern).map(({ topic }) => topic)),
];
const topicsWrittenBy = ({ notify }: Subscription): string[] => [...new Set(notify.map(({ topic }) => topic))];

function enter<M>(table: TopicTree<Set<M>>, topic: string, member: M): void {
  table.set(topic, (table.get(topic) ?? new Set<M>()).add(member));
}

function leave<M>(table: TopicTree<Set<M>>, topic: string, member: M): void {
  const members = table.get(topic);
  if (members?.delete(member) && !members.size) table.delete(topic);
}

/** Which subscriptions read which others' matches. It keeps each member's rank, durability and provenance up to date. */
export class Graph<M extends Member> {
  private readonly readers = new TopicTree<Set<M>>();
  private readonly writers = new TopicTree<Set<M>>();

  /** @param changed Told of each member whose rank or durability has changed. */
  constructor(private readonly changed: (member: M) => void) {}

  /** The ids along a cycle that this subscription would close, from itself round to itself. */
  findCycle(subscription: Subscription): string[] | undefined {
    const feeders = new Set(this.upstream(subscription));
    const seen = new Set<M>();
    const search = (from: Subscription): string[] | undefined => {
      for (const next of this.downstream(from)) {
        if (seen.has(next) || next.subscription.id === subscription.id) continue;
        seen.add(next);
        const rest = feeders.has(next) ? [subscription.id] : search(next.subscription);
        if (rest) return [next.subscription.id, ...rest];
      }
      return undefined;
    };
    const rest = feeders.size ? search(subscription) : undefined;
    return rest && [subscription.id, ...rest];
  }

  add(member: M): void {
    for (const topic of topicsReadBy(member.subscription)) enter(this.readers, topic, member);
    for (const topic of topicsWrittenBy(member.subscription)) enter(this.writers, topic, member);
    this.update(member);
    this.updateAround(member);
  }

  remove(member: M): void {
    for (const topic of topicsReadBy(member.subscription)) leave(this.readers, topic, member);
    for (const topic of topicsWrittenBy(member.subscription)) leave(this.writers, topic, member);
    this.updateAround(member);
  }

  upstream(subscription: Subscription): M[] {
    return others(
      subscription,
      topicsReadBy(subscription).flatMap((filter) => this.writers.within(filter)),
    );
  }

  downstream(subscription: Subscription): M[] {
    return others(
      subscription,
      topicsWrittenBy(subscription).flatMap((topic) => this.readers.match(topic)),
    );
  }

  private updateAround({ subscription }: M): void {
    for (const other of [...this.upstream(subscription), ...this.downstream(subscription)]) this.update(other);
  }

  private update(member: M): void {
    const { subscription, provenance } = member;
    const upstream = this.upstream(subscription);
    // Before any match comes, since that none does tells something too.
    const isReadWhole = ({ shares, topic }: Notify): boolean =>
      !shares && topicsReadBy(subscription).some((filter) => topicMatches(filter, topic));
    for (const other of upstream) if (other.subscription.notify.some(isReadWhole)) member.takes(other.provenance);
    const rank = upstream.reduce((most, other) => Math.max(most, other.rank + 1), 0);
    const durable = subscription.durable || this.downstream(subscription).some((other) => other.durable);
    if (rank === member.rank && durable === member.durable && provenance === member.provenance) return;
    Object.assign(member, { rank, durable });
    this.changed(member);
    this.updateAround(member);
  }
}

/** A subscription never receives its own matches. */
function others<M extends Member>({ id }: Subscription, sets: Iterable<M>[]): M[] {
  return [...new Set(sets.flatMap((set) => [...set]))].filter(({ subscription }) => subscription.id !== id);
}
