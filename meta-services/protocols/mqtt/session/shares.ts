import { quote, type BrokerContext, type ClusterAccess, type TocsinEvent } from '../../../../sdk/internal.ts';
import type { Settings } from '../settings.ts';
import { Reason, Refusal } from '../wire/codes.ts';
import type { SubscriptionOptions } from './session-store.ts';
import { SHARE_QUEUES, ShareQueue, type Member, type ShareQueueName } from './share-queue.ts';

export const SHARE_PREFIX = '$share/';

/** The topic filter inside `$share/NAME/FILTER`. */
export function sharedTopic(filter: string): string {
  // [MQTT-4.8.2-1], [MQTT-4.8.2-2]
  const topic = /^\$share\/[^/+#]+\/(.+)$/s.exec(filter)?.[1];
  if (topic) return topic;
  throw new Refusal(Reason.badFilter, `${quote(filter)} is no shared subscription. Write it as $share/NAME/FILTER.`);
}

type ShareName = Omit<ShareQueueName, 'readers'>;

/** Members with different selectors want different events, so each selector has turns of its own. */
const keyOf = ({ filter, selector }: ShareName): string => `${filter}\0${selector ?? ''}`;

/** The members of one shared subscription, who take turns (section 4.8.2). */
export class Share {
  /** The durable ones first, because the broker tells those of a match in time for them to store it with its cause. */
  readonly members: Member[] = [];
  /** By their readers. Events that only some members may read wait apart, so that they hold up no others. */
  private readonly queues = new Map<string, ShareQueue>();
  /** In a cluster, the nodes and the shards that have members take turns first. */
  private readonly turns: ReturnType<ClusterAccess['takeTurns']> | undefined;

  constructor(
    private readonly context: BrokerContext<Settings>,
    readonly name: ShareName,
    stored: readonly ShareQueueName[],
  ) {
    this.turns = context.broker.cluster?.takeTurns(keyOf(name), sharedTopic(name.filter));
    for (const { readers } of stored) this.queueFor(readers).restore();
  }

  /** Every member that may read the event is told of it. The first of them acts for all. */
  receive(member: Member, event: TocsinEvent): void {
    const { members } = this;
    const mayRead = ({ session }: Member): boolean => session.broker.isFor(event);
    if (member !== members.find(mayRead) || this.turns?.isMine(event) === false) return;
    const readers = members.filter(mayRead);
    const isKept = member.durable && event.qos > 0;
    if (!isKept && !readers.some(({ session }) => session.client)) return;
    const users = readers.length < members.length ? readers.map(({ session }) => session.principal.name) : [];
    this.queueFor([...new Set(users)].sort().join(' ')).add(event, member.durable);
  }

  join(member: Member): void {
    this.members[member.durable ? 'unshift' : 'push'](member);
    for (const queue of this.queues.values()) queue.seat(member);
    // The members in other shards fill it too.
    if (member.durable && this.turns) this.queueFor('').keep();
  }

  /** What waits is deleted with the last member, as section 4.8.2 has it, and counted as dropped. */
  leave(member: Member): void {
    const { members, queues } = this;
    members.splice(members.indexOf(member), 1);
    for (const [readers, queue] of queues) {
      queue.unseat(member);
      if (members.length && (queue.size || queue.isShared)) continue;
      member.session.broker.dropped(queue.waiting);
      queue.destroy();
      queues.delete(readers);
    }
    if (!members.length) this.turns?.dispose();
  }

  private queueFor(readers: string): ShareQueue {
    let queue = this.queues.get(readers);
    if (!queue)
      this.queues.set(readers, (queue = new ShareQueue(this.context, { ...this.name, readers }, this.members)));
    return queue;
  }
}

export class Shares {
  private readonly shares = new Map<string, Share>();
  /** The queues on disk of those that no member has joined since the start. */
  private stored = new Map<string, ShareQueueName[]>();

  constructor(private readonly context: BrokerContext<Settings>) {}

  /** @param filters Those of all stored sessions. A queue that none of them is a member of has ended with the last run. */
  async restore(filters: readonly SubscriptionOptions[]): Promise<void> {
    const names = await this.context.broker.storage.list<ShareQueueName>(SHARE_QUEUES);
    if (!names.size) return;
    this.stored = new Map(
      filters.filter(({ filter }) => filter.startsWith(SHARE_PREFIX)).map((each) => [keyOf(each), []]),
    );
    for (const name of names.values()) {
      const stored = this.stored.get(keyOf(name));
      if (stored) stored.push(name);
      else new ShareQueue(this.context, name, []).discard();
    }
  }

  join(member: Member): Share {
    const { filter, selector } = member.options;
    const key = keyOf(member.options);
    const share = this.shares.get(key) ?? new Share(this.context, { filter, selector }, this.stored.get(key) ?? []);
    this.stored.delete(key);
    this.shares.set(key, share);
    share.join(member);
    return share;
  }

  leave(share: Share, member: Member): void {
    share.leave(member);
    if (!share.members.length) this.shares.delete(keyOf(share.name));
  }
}
