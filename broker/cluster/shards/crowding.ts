import type { Disposable } from '../../../sdk/internal.ts';
import { DEAD_LETTERS, POINT_TO_POINT, queueNameOf, tooManyQueues } from '../../kernel/notify/point-to-point.ts';
import { queueIsFull } from '../../kernel/notify/queue.ts';
import type { Switchboard } from '../nats/switchboard.ts';
import { shardOf } from '../records.ts';

const CROWDING = 'crowding';
/** In milliseconds. A shard says it again each second, so the word that it has room again may be lost. */
const HOLDS_FOR = 5000;

/** A queue's dead letters are with it, so that they move in one transaction. */
export const shardOfQueue = (kind: string, name: string): number =>
  shardOf(kind === POINT_TO_POINT && name.startsWith(DEAD_LETTERS) ? name.slice(DEAD_LETTERS.length) : name);

export interface Crowd {
  shard: number;
  /** With their sizes. */
  full: [name: string, size: number][];
  /** All its queues, if it has room for no other. */
  names?: string[] | undefined;
}

/** Which point-to-point queues have no room. Senders are refused at their own nodes, which the shards tell. */
export class Crowding {
  /** How many events this node has refused for that. */
  refused = 0;
  private readonly known = new Map<
    number,
    { full: Map<string, number>; names: Set<string> | undefined; until: number }
  >();

  constructor(private readonly switchboard: Switchboard) {}

  listen(): Disposable {
    return this.switchboard.onAnnounced(CROWDING, (crowd) => this.hear(crowd as unknown as Crowd));
  }

  tell(crowd: Crowd): void {
    this.hear(crowd);
    this.switchboard.announce(CROWDING, crowd as never);
  }

  /** Gives the queue's name. Throws if there can be no such queue, or it must take an event and is full. */
  admit(topic: string, adds: boolean): string {
    const name = queueNameOf(topic);
    const crowd = this.known.size ? this.known.get(shardOfQueue(POINT_TO_POINT, name)) : undefined;
    if (!crowd || crowd.until < performance.now()) return name;
    if (crowd.names?.has(name) === false) throw tooManyQueues(crowd.names.size);
    if (!adds || !crowd.full.has(name)) return name;
    this.refused++;
    throw queueIsFull(name, crowd.full.get(name)!);
  }

  private hear({ shard, full, names }: Crowd): void {
    const until = performance.now() + HOLDS_FOR;
    if (full.length || names) this.known.set(shard, { full: new Map(full), names: names && new Set(names), until });
    else this.known.delete(shard);
  }
}
