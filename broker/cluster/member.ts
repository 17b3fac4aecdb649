import { randomBytes } from 'node:crypto';
import { existsSync } from 'node:fs';
import { hostname } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { Signal, UnavailableError, every, quote, systemClock, type Disposable, type Log } from '../../sdk/internal.ts';
import type { ClusterOptions } from '../kernel/options.ts';
import { DATABASE, NODE_FOLDER } from '../kernel/store/data-folder.ts';
import type { Schema } from '../kernel/store/format.ts';
import { isGone, newCharter, provideCharter } from './charter.ts';
import { Blobs } from './nats/blobs.ts';
import { writeFrame } from './nats/frame.ts';
import { Nats, PATIENCE, TIMEOUT, persist } from './nats/nats.ts';
import { Parcels } from './nats/parcels.ts';
import { Space } from './nats/space.ts';
import { REWOUND, STREAM, Stream, type Entry } from './nats/stream.ts';
import { Switchboard, type Destination } from './nats/switchboard.ts';
import { Tail } from './nats/tail.ts';
import {
  BEAT,
  CLUSTER_FORMAT,
  SHARDS,
  STEWARD,
  subjectOf,
  subjectOfShard,
  type Beat,
  type Charter,
  type StewardRecord,
} from './records.ts';
import { Roster, beatInterval } from './roster.ts';
import { ParcelUse } from './store/parcel-use.ts';
import { readMark, strayCopy } from './store/mark.ts';
import { Replica } from './store/replica.ts';
import { sharedAbort, until } from './until.ts';
import { upgrade } from './upgrade.ts';

const USUAL_LEASE = 1500;
const REDIAL_DELAY = 50;

/** This process as a node of the cluster, whatever it does there: it reads the stream, keeps its copy of the store, and beats. */
export class Member {
  readonly id = randomBytes(4).toString('hex');
  readonly name: string;
  readonly lease: number;
  readonly blobs: Blobs;
  readonly parcels: Parcels;
  readonly space: Space;
  readonly roster: Roster;
  readonly switchboard: Switchboard;
  /** Emitted when it cannot go on as it is, and has to join anew. */
  readonly failed = new Signal<unknown>();
  charter!: Charter;
  stream!: Stream;
  replica!: Replica;
  tail!: Tail;
  parcelUse!: ParcelUse;
  /** How many events were published at this node. */
  published = 0;
  private state: Beat['state'] = 'starting';
  private beating: Disposable | undefined;
  private reading: Promise<void> | undefined;
  private readonly ending = sharedAbort();
  private readonly joined = Date.now();
  private lastEvent = 0;
  private lastShipment = 0;

  private constructor(
    readonly nats: Nats,
    private readonly options: ClusterOptions,
    readonly log: Log,
  ) {
    this.name = options.node ?? hostname();
    this.lease = options.lease ?? USUAL_LEASE;
    this.blobs = new Blobs(nats);
    this.parcels = new Parcels(nats, this.id);
    this.roster = new Roster({ node: this.id, lease: this.lease }, () => this.charter.partitions);
    this.switchboard = new Switchboard(nats, this.id, this.lease, log);
    this.space = new Space(nats, this.switchboard, log);
  }

  /** The data folder must be locked. */
  static async join(
    options: ClusterOptions,
    dataDir: string,
    schemas: readonly Schema[],
    log: Log,
    signal: AbortSignal,
  ): Promise<Member> {
    const member = new Member(
      await Nats.connect(options.address, `tocsin ${options.node ?? hostname()}`, log),
      options,
      log,
    );
    const giveUp = (): void => member.ending.abort();
    signal.addEventListener('abort', giveUp);
    try {
      signal.throwIfAborted();
      await member.open(options, dataDir, schemas);
      return member;
    } catch (error) {
      await member.close();
      throw error;
    } finally {
      signal.removeEventListener('abort', giveUp);
    }
  }

  /** Aborts when it leaves. */
  get signal(): AbortSignal {
    return this.ending.signal;
  }

  get presence(): Beat {
    const { id: node, name, lease, joined, state } = this;
    return { node, name, lease, joined, state, sent: performance.now(), partitions: this.options.partitions };
  }

  /** For an event that has none. It is made here, since its publisher is told it before the stream has the event. */
  nextEventId(): string {
    return `${this.charter.id}-${this.id}-${(++this.lastEvent).toString(36)}`;
  }

  nextShipment(): number {
    return ++this.lastShipment;
  }

  beat(state = this.state): void {
    this.state = state;
    this.stream.offer(BEAT, this.beatFrame());
  }

  fail(error: unknown): void {
    if (!this.signal.aborted) this.failed.emit(error);
  }

  /** The node that is the steward, or holds the shard of this subject, once there is one and it serves. */
  async serverOf(subject: string, signal = AbortSignal.timeout(PATIENCE)): Promise<string> {
    const { roster, nats } = this;
    if (nats.failure) throw nats.failure;
    let node: string | undefined;
    if (await until(roster.changed, () => (node = roster.serverOf(subject)) !== undefined, signal)) return node!;
    const what = subject === STEWARD ? 'The cluster has no steward' : 'No node has the shard that keeps this';
    throw new UnavailableError(`${what} just now. Try again in a few seconds.`);
  }

  /** The same, for a trunk. A node stops taking calls before the roster says so, and what it refuses then waits for the next. */
  async lineTo(subject: string): Promise<Destination> {
    const patience = AbortSignal.timeout(PATIENCE);
    const next = async (): Promise<string> => {
      await sleep(REDIAL_DELAY, undefined, { signal: this.signal });
      patience.throwIfAborted();
      // If all nodes are stopping, there will be no next.
      if (this.state === 'leaving') throw new UnavailableError('This node is stopping.');
      return this.serverOf(subject, patience);
    };
    return { node: await this.serverOf(subject, patience), next };
  }

  /** Ends all that waits for NATS. */
  abort(): void {
    this.ending.abort();
  }

  async close(): Promise<void> {
    this.beating?.dispose();
    this.switchboard.dispose();
    this.state = 'gone';
    if (this.beating && !this.nats.failure)
      await this.stream.append(BEAT, this.beatFrame(), AbortSignal.timeout(TIMEOUT / 2)).catch(() => undefined);
    this.abort();
    await this.nats.close();
    await this.reading;
    await (this.replica as Replica | undefined)?.close();
  }

  private beatFrame(): Buffer {
    return writeFrame(this.presence);
  }

  private async open({ partitions }: ClusterOptions, dataDir: string, schemas: readonly Schema[]): Promise<void> {
    const { nats, roster, blobs, log, signal } = this;
    const folder = join(dataDir, NODE_FOLDER);
    const mark = readMark(folder);
    const note = async (subject: string): Promise<void> => {
      const entry = await this.stream.last(subject, signal);
      if (entry) roster.note(entry);
    };
    const patience = setTimeout(() => this.abort(), PATIENCE);
    try {
      if (mark && (await persist(() => nats.descriptionOf(STREAM), signal)) === undefined)
        throw strayCopy(folder, `NATS no longer has the cluster ${quote(nats.name)}`);
      this.charter = await provideCharter(nats, newCharter({ partitions }), signal);
      if (mark && mark.cluster !== this.charter.id)
        throw strayCopy(folder, `The cluster ${quote(nats.name)} is not the one that this node was in`);
      this.stream = new Stream(nats, blobs, this.charter.stamp);
      await note(STEWARD);
      await Promise.all(Array.from({ length: roster.partitions }, (_, number) => note(subjectOf(number))));
    } finally {
      clearTimeout(patience);
    }
    const { charter } = this;
    if (charter.moved && !roster.steward)
      throw new UnavailableError('A move into this cluster has not finished. Wait for it, or run it again.');
    if (!charter.moved && existsSync(join(dataDir, DATABASE)))
      log.warn(
        `The single broker's data in ${dataDir} is not part of this cluster. tocsin move founds a cluster on it.`,
      );
    if (charter.format < CLUSTER_FORMAT) await upgrade(this, folder, mark, schemas);
    await Promise.all(SHARDS.map(subjectOfShard).map(note));
    this.replica = await Replica.open({ folder, schemas, charter, blobs, log }, roster.steward, signal);
    this.tail = new Tail(this.stream, this.replica.position);
    this.parcelUse = new ParcelUse(this.tail.position);
    this.stream.rewound.listen(() => {
      this.replica.isSound = false;
      this.fail(REWOUND);
    });
    const take = async (entry: Entry): Promise<void> => {
      // The copy first, so that whoever claims the steward's lease on the roster's word has all that came before.
      if (entry.subject === STEWARD) await this.replica.apply(entry as Entry<StewardRecord>);
      this.parcelUse.take(entry);
      roster.take(entry);
    };
    this.reading = this.tail.run(take, signal).catch((error: unknown) => this.fail(error));
    this.beating = every(systemClock, beatInterval(this.lease), () => (this.beat(), void this.checkStream()));
    this.beat();
  }

  /** Reads and writes are tried for ever, so a node that no longer hears itself asks whether there is a stream to wait for. */
  private async checkStream(): Promise<void> {
    if (this.roster.age < this.lease || this.nats.failure || !(await isGone(this.nats, this.charter))) return;
    this.fail(new UnavailableError('NATS has lost the stream.'));
  }
}
