import { readNote } from '../../engine/detection/match-note.ts';
import { TocsinEvent } from '../../sdk/internal.ts';
import type { Counter, EventInit, Match, Notification, Notify } from '../../sdk/internal.ts';
import type { Position } from '../kernel/log/event-log.ts';
import { Pipeline, type PipelineParts } from '../kernel/pipeline/pipeline.ts';
import { OWN_TOPICS } from '../kernel/publish/event-types.ts';
import type { SubscriptionManager } from '../kernel/subscribe/manager.ts';
import type { Member } from './member.ts';
import { pack, type Detected } from './packing.ts';
import type { Place } from './records.ts';
import type { Crowding } from './shards/crowding.ts';
import { RemoteQueues } from './shards/remote-queues.ts';
import { Feed } from './shipping/feed.ts';
import type { Shipper } from './shipping/shipper.ts';
import type { Wants } from './shipping/wants.ts';

/** What all the pipelines of one node share. */
export interface Ways {
  readonly member: Member;
  readonly wants: Wants;
  readonly shipper: Shipper;
  readonly crowding: Crowding;
  /** Counts the events that NATS did not take. */
  readonly lost: Counter;
  /** Resolves once the node has delivered the entry at this position. False if it never will, or that is void. */
  readonly read: (position: number) => Promise<boolean>;
}

const now = (leave: () => void): void => leave();

/** The `<notify>` that has detected something. It may have been edited while that was on its way. */
export function notifyOf(
  subscriptions: SubscriptionManager,
  id: string,
  { revision, index, topic }: { revision: number | undefined; index: number; topic: string },
): Notify | undefined {
  const run = subscriptions.find(id)?.run;
  const all = run?.subscription.notify ?? [];
  const isSame = (notify: Notify): boolean => notify.topic === topic;
  return revision === run?.revision ? all[index] : ([all[index] ?? []].flat().find(isSame) ?? all.find(isSame));
}

export function notificationOf(
  subscriptions: SubscriptionManager,
  { subscription, notify: index }: Extract<Detected, { notify: number }>,
  event: TocsinEvent,
): Notification | undefined {
  const notify = notifyOf(subscriptions, subscription, {
    revision: readNote(event)?.revision,
    index,
    topic: event.topic,
  });
  return notify && { match: event.data as Match, event, notify, whenSafe: now };
}

/**
 * The way of an event in a cluster. What is published goes to the stream, and what the stream brings goes to the receivers. Its own
 * engine detects nothing: it only knows the subscriptions.
 */
export abstract class StreamPipeline extends Pipeline {
  readonly feed: Feed;
  override readonly remote: RemoteQueues;

  /**
   * @param name The node's id, or a shard's subject.
   * @param place How far it has delivered.
   */
  constructor(
    parts: PipelineParts,
    protected readonly ways: Ways,
    readonly name: string,
    public place: Place,
  ) {
    super({ ...parts, owns: () => () => false });
    this.feed = new Feed(ways.member, ways.read, ways.shipper, ways.lost);
    this.remote = new RemoteQueues(ways.member, this.feed, ways.crowding, parts.origin, name);
  }

  override position(): Position {
    return { sequence: this.place.sequence, time: this.place.time };
  }

  override publish(init: EventInit, source: string, told?: (event: TocsinEvent) => void): Promise<void> | undefined {
    const { member } = this.ways;
    // The broker's own events, such as that of the alarm for it, use what room is left.
    if (!init.topic.startsWith(OWN_TOPICS) && member.space.failure) throw member.space.failure;
    this.refuseIfUnsafe();
    member.published++;
    const event = pack(init, init.source ?? source, init.id ?? member.nextEventId());
    told?.(new TocsinEvent({ ...init, id: event.id }, 0, this.now(), source, this.parts.origin));
    return this.feed.add(event);
  }

  /** Without the stream no event reaches anybody, so all are refused. */
  override refuseIfUnsafe(): void {
    const { failure } = this.feed;
    if (failure) throw failure;
  }

  /** To all its receivers, or to only those that are `durable`, or are not. */
  hand(event: TocsinEvent, durable?: boolean): void {
    for (const [form, interests] of this.audiencesOf(event))
      if (interests.length)
        this.deliver(form, durable === undefined ? interests : interests.filter((each) => !each.durable !== durable));
  }
}
