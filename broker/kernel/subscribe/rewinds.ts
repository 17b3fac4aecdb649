import { topicsReadBy } from '../../../engine/detection/graph.ts';
import type { Run } from '../../../engine/detection/run.ts';
import { recordsOf } from '../../../engine/detection/snapshot-records.ts';
import { TABLES } from '../../../engine/detection/tables.ts';
import { TopicTree, stringifyJson, type EventOrigin } from '../../../sdk/internal.ts';
import { longestAge, shortestAge } from '../blocks/retention.ts';
import type { EventLog, Mark, Position } from '../log/event-log.ts';
import { findEvent } from '../log/scan.ts';
import { HEADS, keysOf, type Journal } from './journal.ts';
import type { StoredSubscription } from './keeper.ts';
import { BROKER_MARKS, marksOfRun, marksOfTable, pointOf } from './marks.ts';
import type { BrokerNote, RewindPoint, RunNote } from './marks.ts';
import { stretchesOf } from './saved-tapes.ts';

const [HOUR, DAY] = [3_600_000, 86_400_000];
/** A run is marked after so many events on its topics, which bounds a replay; or after ten for each thing that waits, if that is more. */
const [EVENTS_APART, EVENTS_FOR_EACH] = [50_000, 10];
/** A state that is not durable is copied by this thread, and only up to this size. */
const LARGEST_COPIED = 20_000;
/** In one beat. */
const [MAX_LOOKED_AT, MAX_MARKED] = [2000, 200];

export interface Followed {
  stored: StoredSubscription;
  /** Present while it runs. */
  run: Run | undefined;
}

interface Track extends Followed {
  readonly counts: { events: number; readers: number }[];
  /** When it was last marked, and the sum of its counts then. */
  time: number;
  events: number;
}

const sizeOf = ({ detection: { holdings, bookmarks }, eventClock }: Run): number =>
  holdings.keyCount + holdings.size + (bookmarks?.tape.size ?? 0) + (eventClock?.buffer.size ?? 0);

/** Knows where a replay of a subscription can begin. It is told of all that changes what runs do, other than events. */
export interface Rewinds {
  /** The last point before this sequence number, or with `after` the first behind it. */
  find(id: string, range: { before: number } | { after: number }): Promise<RewindPoint | undefined>;
  /** @param goesOn It came back from the store just as it was. */
  follow(id: string, followed: Followed | undefined, goesOn: boolean): void;
  /** `flows` are those that have had events since the last beat. */
  beat(now: number, flows: readonly { topic: string; news: number }[]): void;
  /** Its marks were erased, so the next checkpoint makes another. */
  renew(id: string): void;
  markBroker(note: BrokerNote): void;
  /** To be called just before the table is changed in the store. */
  markTable(name: string): void;
}

/** Puts marks in the log: each run's state at every change and now and then, and whatever else changes what runs do. */
export class LoggedRewinds implements Rewinds {
  private readonly tracks = new Map<string, Track>();
  /** Those that the next checkpoint marks, each with whether it was changed. */
  private readonly due = new Map<Track, boolean>();
  /** By topic filter. */
  private readonly counts = new TopicTree<Track['counts'][number]>();
  private round = this.tracks.values();

  /** @param next Gives the position for a mark. */
  constructor(
    private readonly log: EventLog,
    private readonly journal: Journal,
    private readonly origin: EventOrigin,
    private readonly next: () => Position,
  ) {
    journal.saved.listen(() => {
      for (const [track, isBreak] of this.due) this.markRun(track, isBreak);
      this.due.clear();
    });
  }

  async find(id: string, range: { before: number } | { after: number }): Promise<RewindPoint | undefined> {
    const topics = [`${marksOfRun(id)}+`];
    const mark = await findEvent(this.log, { ...range, topics, newestFirst: 'before' in range, includesAged: true });
    return mark && pointOf(mark, this.origin);
  }

  follow(id: string, followed: Followed | undefined, goesOn: boolean): void {
    const old = this.tracks.get(id);
    if (old && old.run === followed?.run && old.stored === followed?.stored) return;
    if (old) this.drop(id, old);
    if (!followed) return;
    const counts = (followed.run ? topicsReadBy(followed.run.subscription) : []).map((filter) => {
      const count = this.counts.get(filter) ?? { events: 0, readers: 0 };
      count.readers++;
      this.counts.set(filter, count);
      return count;
    });
    const track = { ...followed, counts, time: -Infinity, events: 0 };
    this.tracks.set(id, track);
    if (!goesOn) this.due.set(track, true);
  }

  beat(now: number, flows: readonly { topic: string; news: number }[]): void {
    if (!this.tracks.size) return;
    for (const { topic, news } of flows) for (const count of this.counts.match(topic)) count.events += news;
    for (let left = Math.min(this.tracks.size, MAX_LOOKED_AT); left > 0 && this.due.size < MAX_MARKED; left--) {
      const track = this.round.next().value ?? (this.round = this.tracks.values()).next().value!;
      if (!this.due.has(track) && this.isDue(track, now)) this.due.set(track, false);
    }
    if (this.due.size && this.journal.isWorthSaving) this.journal.checkpoint();
  }

  renew(id: string): void {
    const track = this.tracks.get(id);
    if (track && !this.due.has(track)) this.due.set(track, false);
  }

  /** These two are noted even with no subscription, since a backtest or a warm-up may come later. */
  markBroker(note: BrokerNote): void {
    this.mark(BROKER_MARKS, longestAge(this.log.retention), note);
  }

  markTable(name: string): void {
    this.mark(marksOfTable(name), longestAge(this.log.retention), null, [[TABLES, name]]);
  }

  private drop(id: string, track: Track): void {
    this.tracks.delete(id);
    this.due.delete(track);
    for (const filter of track.run ? topicsReadBy(track.run.subscription) : [])
      if (--this.counts.get(filter)!.readers === 0) this.counts.delete(filter);
  }

  private ageOf({ run }: Track): number {
    const { retention } = this.log;
    return run ? shortestAge(retention, topicsReadBy(run.subscription)) : longestAge(retention);
  }

  private isDue(track: Track, now: number): boolean {
    const elapsed = Math.abs(now - track.time);
    const events = track.counts.reduce((sum, count) => sum + count.events, 0) - track.events;
    const [age, size] = [this.ageOf(track), track.run ? sizeOf(track.run) : 0];
    if (age === 0) return false;
    // The oldest events that are kept have no mark before them, so there is one each hour, and one is always younger than its age.
    const interval = events > size / EVENTS_FOR_EACH ? Math.min(HOUR, age / 8) : Math.min(DAY, age) / 2;
    // Each reader of a shared tape copies it, and none of them paid for its events.
    const readers = track.run?.detection.bookmarks?.tape.readers ?? 1;
    return elapsed >= interval || events >= Math.max(EVENTS_APART, EVENTS_FOR_EACH * size * readers);
  }

  private markRun(track: Track, isBreak: boolean): void {
    const { stored, run } = track;
    const state = run ? 'running' : stored.paused ? 'paused' : 'suspended';
    const note: RunNote = { stored, state, isDurable: run?.durable ?? false, isBreak };
    const age = this.ageOf(track);
    // What waits is events, and is kept no longer than those are.
    track.time = this.mark(marksOfRun(stored.id), age || DAY, note, run && age ? contentOf(run) : undefined);
    track.events = track.counts.reduce((sum, count) => sum + count.events, 0);
  }

  /** A mark outlives the events that follow it. Gives its time. */
  private mark(prefix: string, age: number, note: Mark['note'], content?: Mark['content']): number {
    const position = this.next();
    this.log.mark({ ...position, topic: `${prefix}${age + Math.min(age, DAY)}`, note, content });
    return position.time;
  }
}

function contentOf(run: Run): Mark['content'] {
  const { id } = run.subscription;
  if (run.durable) {
    const tape = run.detection.bookmarks?.tape;
    return [[HEADS, id], [keysOf(id)], ...(tape ? [[stretchesOf(tape.name)] as [string]] : [])];
  }
  if (sizeOf(run) > LARGEST_COPIED) return undefined;
  return stringifyJson(recordsOf(run));
}
