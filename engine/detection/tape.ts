import { KeyMap } from '../collections/key-map.ts';
import { detached, type TocsinEvent } from '../contracts/index.ts';
import type { Key } from './keys.ts';

type Body = ReturnType<TocsinEvent['bodyBeside']>;

/** One event on a tape. Most differ from the one before in little but their bodies, and then only that little is kept. */
export class Token {
  older: Token | undefined = undefined;
  newer: Token | undefined = undefined;
  hash = 0;
  chained: Token | undefined = undefined;

  /**
   * @param like The event itself if there is no `body`, and otherwise an earlier one that is like it.
   * @param before The one before it under its key, which may have left the tape.
   */
  constructor(
    readonly key: Key,
    public time: number,
    readonly step: number,
    readonly cause: number,
    public like: TocsinEvent,
    public body: Body,
    private readonly topic: string,
    private readonly id: string | undefined,
    readonly weight: number,
    public before: Token | undefined,
  ) {}

  get event(): TocsinEvent {
    const { like, body } = this;
    return body === undefined ? like : like.alike(this.topic, this.id, this.cause, this.time, body);
  }
}

/**
 * Events that only wait, by key. Each waits equally long, so one list is the order in which they came, were last used and
 * will leave. A key costs nothing beside its events.
 */
export class Tape {
  first: Token | undefined = undefined;
  last: Token | undefined = undefined;
  size = 0;
  /** What they weigh, as the cap on bytes counts it. */
  bytes = 0;
  /** When the time of the first is up. */
  nextEnd = Infinity;
  private readonly newest = new KeyMap<Token>();

  constructor(readonly lasts: number) {}

  get keyCount(): number {
    return this.newest.size;
  }

  newestOf(key: Key): Token | undefined {
    return this.newest.get(key);
  }

  /** `before` is what {@link newestOf} gives. Times never fall, and steps rise. */
  add(key: Key, before: Token | undefined, event: TocsinEvent, time: number, step: number, cause: number): void {
    const { last } = this;
    const isPlain = last !== undefined && event.arrival === time && event.sequence === cause;
    const body = isPlain ? event.bodyBeside(last.like) : undefined;
    const like = body === undefined ? event.keep() : last!.like;
    const topic = event.topic === like.topic ? like.topic : detached(event.topic);
    const ownKey = before ? before.key : key && detached(key);
    const token = new Token(ownKey, time, step, cause, like, body, topic, event.givenId, event.weight, before);
    token.older = last;
    if (last) last.newer = token;
    else this.startWith(token);
    this.last = token;
    if (before) this.newest.delete(before);
    this.newest.add(token);
    this.size++;
    this.bytes += token.weight;
  }

  /** For one that was reached through `before`. */
  has(token: Token | undefined): boolean {
    return token !== undefined && token.step >= this.first!.step;
  }

  /** How many a key has, given its newest. */
  countUpTo(newest: Token | undefined): number {
    let count = 0;
    for (let token = newest; this.has(token); token = token!.before) count++;
    return count;
  }

  /** Those of a key that came after a step, oldest first. */
  listUpTo(newest: Token | undefined, after = -Infinity): Token[] {
    const tokens: Token[] = [];
    for (let token = newest; this.has(token) && token!.step > after; token = token!.before) tokens.push(token!);
    return tokens.reverse();
  }

  /** Takes out all those of a key, given its newest. */
  remove(newest: Token): void {
    const firstStep = this.first!.step;
    this.newest.delete(newest);
    for (let token: Token | undefined = newest; token && token.step >= firstStep; token = token.before)
      this.unlink(token);
  }

  dropFirst(): Token {
    const token = this.first!;
    this.newest.delete(token);
    token.before = undefined;
    this.unlink(token);
    return token;
  }

  /** Moves every time by `step`. */
  shift(step: number): void {
    for (let token = this.first; token; token = token.newer) {
      token.like = token.event;
      token.body = undefined;
      token.time += step;
    }
    this.startWith(this.first);
  }

  private startWith(token: Token | undefined): void {
    this.first = token;
    this.nextEnd = token ? token.time + this.lasts : Infinity;
  }

  private unlink(token: Token): void {
    const { older, newer } = token;
    if (older) older.newer = newer;
    else this.startWith(newer);
    if (newer) newer.older = older;
    else this.last = older;
    // Or one that the collector has moved to the old generation would keep all that came after it alive.
    token.older = token.newer = undefined;
    this.size--;
    this.bytes -= token.weight;
  }
}
