import type { Consumer, Consumption, EventInit, EventOrigin, Queue, QueueOptions } from '../../../sdk/internal.ts';
import { POINT_TO_POINT, queueNameOf } from '../../kernel/notify/point-to-point.ts';
import type { Remote } from '../../kernel/notify/remote.ts';
import type { Member } from '../member.ts';
import { pack, packLetter, type Packed, type QueueLetter } from '../packing.ts';
import { shardOf } from '../records.ts';
import type { Feed } from '../shipping/feed.ts';
import { shardOfQueue, type Crowding } from './crowding.ts';
import { RemoteConsumption } from './seats.ts';

/** The queues of all shards, as one place reaches them: by letters in its feed. */
export class RemoteQueues implements Remote {
  private last = Promise.resolve();

  /** @param place The node's id, or a shard's subject. */
  constructor(
    private readonly member: Member,
    private readonly feed: Feed,
    private readonly crowding: Crowding,
    private readonly origin: EventOrigin,
    private readonly place: string,
  ) {}

  vet({ topic }: EventInit): void {
    const { failure } = this.feed;
    if (failure) throw failure;
    this.crowding.admit(topic, true);
  }

  enqueue(event: EventInit, source: string): Promise<void> {
    const packed = pack(event, event.source ?? source, event.id ?? this.member.nextEventId());
    return this.send({ queue: [POINT_TO_POINT, queueNameOf(event.topic)], does: 'add' }, packed);
  }

  consume(topic: string, consumer: Consumer): Consumption {
    return this.seat([POINT_TO_POINT, this.crowding.admit(topic, false)], consumer);
  }

  openQueue(options: QueueOptions): Queue {
    const queue: QueueLetter['queue'] = [options.kind, options.name];
    const seats = new Set<Consumption>();
    const dispose = (): void => seats.forEach((seat) => seat.dispose());
    const { kind, name, maxEvents, maxBytes, whenFull } = options;
    const plain = { kind, name, maxEvents, maxBytes, whenFull, durable: true, shared: true };
    void this.send({ queue, does: 'join', member: this.place, options: plain });
    return {
      ...{ size: 0, held: 0, dispose, settled: () => this.saved() },
      add: (event) => (void this.send({ queue, does: 'add' }, pack(event.toInit(), event.source, event.id)), true),
      consume: (consumer) => {
        const seat = this.seat(queue, consumer);
        seats.add(seat);
        return { wake: () => seat.wake(), dispose: () => (seats.delete(seat), seat.dispose()) };
      },
      destroy: () => (dispose(), void this.send({ queue, does: 'leave', member: this.place })),
    };
  }

  tell(whom: Parameters<Remote['tell']>[0], purpose: string, note: unknown): void {
    this.last = this.feed.add(packLetter({ to: typeof whom === 'string' ? whom : shardOf(whom.name), purpose, note }));
  }

  saved(): Promise<void> {
    const { last } = this;
    // One that was refused must not fail all who ask later.
    return last.finally(() => this.last === last && (this.last = Promise.resolve()));
  }

  private seat(queue: QueueLetter['queue'], consumer: Consumer): Consumption {
    const post = (letter: QueueLetter): Promise<void> => this.send(letter).catch(() => undefined);
    return new RemoteConsumption(this.member, this.origin, post, queue, consumer);
  }

  private send(what: QueueLetter, event?: Packed): Promise<void> {
    const letter = { ...what, to: shardOfQueue(...what.queue) };
    return (this.last = this.feed.add(event ? { ...event, letter } : packLetter(letter)));
  }
}
