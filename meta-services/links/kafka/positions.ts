import type { Storage } from '../../../sdk/internal.ts';

export const POSITIONS = 'positions';

/** The records of a partition up to this offset are not to be published. */
export interface Mark {
  offset: string;
  /** The latest of their timestamps, which tells them from those of a topic made anew. The mark of a start has none. */
  time?: number;
}

/** How many offsets a mark covers, from this record on. `end` is the partition's. */
export function countCovered(mark: Mark, record: { offset: string; timestamp: string }, end: string): number {
  const isSameTopic = BigInt(mark.offset) < BigInt(end) && Number(record.timestamp) <= (mark.time ?? Infinity);
  return isSameTopic ? Math.max(0, Number(BigInt(mark.offset) - BigInt(record.offset)) + 1) : 0;
}

/** Of one topic, by partition. That there is one says that the topic's start has been chosen. */
export type Position = Record<number, Mark>;

/**
 * How far this broker is ahead of its group's offsets. A mark is written with the events that it stands for, so what
 * Kafka sends again after a crash counts once. It goes when the offset is committed, so resetting the group still replays.
 */
export class Positions {
  constructor(
    private readonly storage: Storage,
    private readonly all: Map<string, Position>,
    private readonly owner: string,
  ) {}

  of(topic: string): Position | undefined {
    return this.all.get(`${this.owner} ${topic}`);
  }

  put(topic: string, position: Position): void {
    this.all.set(`${this.owner} ${topic}`, position);
    this.storage.put(POSITIONS, `${this.owner} ${topic}`, position);
  }

  mark(topic: string, partition: number, mark: Mark): void {
    this.put(topic, { ...this.of(topic), [partition]: mark });
  }

  /** `next` is the first offset that the group has not read. */
  committed(topic: string, partition: number, next: string): void {
    const { [partition]: mark, ...others } = this.of(topic) ?? {};
    if (mark && BigInt(next) > BigInt(mark.offset)) this.put(topic, others);
  }
}
