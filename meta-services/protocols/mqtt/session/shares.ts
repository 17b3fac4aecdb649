import { quote, type ClusterAccess, type Session, type TocsinEvent } from '../../../../sdk/internal.ts';
import { Reason, Refusal } from '../wire/codes.ts';
import type { SubscriptionOptions } from './session-store.ts';

export const SHARE_PREFIX = '$share/';

/** The topic filter inside `$share/NAME/FILTER`. */
export function sharedTopic(filter: string): string {
  // [MQTT-4.8.2-1], [MQTT-4.8.2-2]
  const topic = /^\$share\/[^/+#]+\/(.+)$/s.exec(filter)?.[1];
  if (topic) return topic;
  throw new Refusal(Reason.badFilter, `${quote(filter)} is no shared subscription. Write it as $share/NAME/FILTER.`);
}

/** One session's part in a shared subscription. */
export interface Member {
  readonly options: SubscriptionOptions;
  readonly durable: boolean;
  readonly session: {
    readonly broker: Session;
    readonly client: object | undefined;
    readonly sendQueue: { readonly isClear: boolean };
  };
  offer(event: TocsinEvent): void;
}

/** The members of one shared subscription, who take turns (section 4.8.2). */
export class Share {
  /** The durable ones first, because the broker tells those of a match in time for them to store it with its cause. */
  members: Member[] = [];
  private turn = 0;

  /** @param turns In a cluster, the nodes that have members take turns first. */
  constructor(
    readonly key: string,
    readonly turns: ReturnType<ClusterAccess['takeTurns']> | undefined,
  ) {}

  /** Every member that may read the event is told of it. The first of them acts for all. */
  receive(member: Member, event: TocsinEvent): void {
    const { members } = this;
    if (member !== members.find(({ session }) => session.broker.isFor(event))) return;
    if (this.turns?.isMine(event) === false) return;
    let chosen = 0;
    let best = -1;
    // The next in turn that is keeping up; else the next that is connected; else the next that can store it.
    for (let i = 0; i < members.length && best < 3; i++) {
      const index = (this.turn + i) % members.length;
      const { session, durable } = members[index]!;
      const rank = session.sendQueue.isClear ? 3 : session.client ? 2 : durable ? 1 : 0;
      if (rank > best && session.broker.isFor(event)) [chosen, best] = [index, rank];
    }
    this.turn = chosen + 1;
    members[chosen]!.offer(event);
  }
}

export class Shares {
  private readonly shares = new Map<string, Share>();

  /** Members with different selectors want different events, so each selector has turns of its own. */
  join(member: Member, cluster: ClusterAccess | undefined): Share {
    const key = `${member.options.filter}\0${member.options.selector ?? ''}`;
    const share = this.shares.get(key) ?? new Share(key, cluster?.takeTurns(key));
    this.shares.set(key, share);
    share.members[member.durable ? 'unshift' : 'push'](member);
    return share;
  }

  leave(share: Share, member: Member): void {
    share.members = share.members.filter((each) => each !== member);
    if (share.members.length) return;
    this.shares.delete(share.key);
    share.turns?.dispose();
  }
}
