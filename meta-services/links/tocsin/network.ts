import {
  ConflictError,
  LimitError,
  Signal,
  UnavailableError,
  every,
  plural,
  type BrokerContext,
  type Counter,
  type Disposable,
  type MeshAnswer,
  type Session,
  type TocsinEvent,
} from '../../../sdk/internal.ts';
import { maxFrameOf, type Piece, type Wire } from './channel.ts';
import { StreamSender } from './stream-sender.ts';
import { FarBroker, type Known } from './far-broker.ts';
import type { StreamReceiver } from './stream-receiver.ts';
import { EVENTS, Neighbour, type LocalBroker, type Tally } from './neighbour.ts';
import { OwnProfile } from './own-profile.ts';
import type { Settings } from './settings.ts';
import { MAX_BROKERS, type Batch, type Greeting, type Profile, type Question } from './shapes.ts';

export const BROKERS = 'brokers';
/** In seconds: how often a neighbour is spoken to at least, and how long it may be silent. */
const HEARTBEAT = { every: 5, silence: 30 };
const SEEN_EVERY = 60_000;

export interface Joined {
  receive(piece: Piece): void;
  leave(reason: unknown): void;
}

/**
 * All the brokers that this one is linked to, directly or not. Each knows every other's profile, and so the whole map.
 * An event's first broker sends it to each broker that wants it, along a path that it names. None sends on what was
 * published to it, so no shape of links can cause a loop or a repeat.
 */
export class Network implements LocalBroker, Disposable {
  readonly id: string;
  readonly name: string;
  readonly maxFrame: number;
  readonly withheld: Counter;
  readonly brokers = new Map<string, FarBroker>();
  readonly tallies = new Map<string, Tally>();
  /** Emitted when the ways between brokers may have changed. */
  readonly changed = new Signal();
  private neighbours: Neighbour[] = [];
  private readonly own: OwnProfile;
  private beating: Disposable | undefined;
  private isEnded = false;

  constructor(
    private readonly context: BrokerContext<Settings>,
    readonly receiver: StreamReceiver,
    known: Iterable<Known>,
  ) {
    const { broker, settings } = context;
    this.id = broker.mesh.id;
    this.name = settings.name ?? `broker-${this.id}`;
    this.maxFrame = maxFrameOf(broker.limits);
    this.withheld = context.counter('withheld', "Events that were not sent, since a link's account may not read them");
    const neighbours = (): string[] => [...new Set(this.neighbours.map(({ id }) => id))];
    this.own = new OwnProfile(context, this.name, neighbours, () => this.tellAll());
    for (const each of known) this.meet(each);
    context.own(broker.mesh.carry((to, subject, fields) => this.ask(to, subject, fields)));
  }

  get greeting(): Greeting {
    return { broker: this.id, maxFrame: this.maxFrame };
  }

  /** The newest connection, since an older one may be dead and not know it yet. */
  neighbour(id: string | undefined): Neighbour | undefined {
    return this.neighbours.findLast((each) => each.id === id);
  }

  /** A session whose wants stay in this broker. */
  silentSession(source: string, { broker }: BrokerContext = this.context): Session {
    const session = broker.openSession({ source });
    this.own.silent.add(session);
    return session;
  }

  join(wire: Wire, account?: Session): Joined {
    if (wire.far.broker === this.id)
      throw new ConflictError('A broker cannot be linked to itself, nor to one with a copy of its data folder.');
    if (this.neighbours.length >= MAX_BROKERS) throw new LimitError(`A broker has ${MAX_BROKERS} links at most.`);
    const tally = Object.assign(this.tallyOf(wire.far.broker), { address: wire.address });
    const neighbour = new Neighbour(wire, account, tally, this);
    const change = (neighbours: Neighbour[]): void => {
      this.neighbours = neighbours;
      if (this.isEnded) return;
      this.own.refresh();
      this.findWays();
    };
    change([...this.neighbours, neighbour]);
    this.keepBeating();
    return {
      receive: (piece) => neighbour.channel.receive(piece),
      leave: (reason) => {
        neighbour.channel.close(reason);
        if (!this.brokers.has(neighbour.id)) this.tallies.delete(neighbour.id);
        change(this.neighbours.filter((each) => each !== neighbour));
      },
    };
  }

  async ask(to: string, subject: string, fields: object): Promise<MeshAnswer> {
    const far = this.brokers.get(to);
    if (!far?.path) throw new UnavailableError(`No link leads to the broker ${far?.name ?? to} now.`);
    return this.route({ path: far.path, subject, fields });
  }

  async route(question: Question): Promise<MeshAnswer> {
    const { path, subject, fields } = question;
    const next = path[path.indexOf(this.id) + 1];
    if (next !== undefined) {
      const neighbour = this.neighbour(next);
      if (!neighbour) throw new UnavailableError(`The broker ${this.name} has lost its link to the next on the way.`);
      return neighbour.ask(question);
    }
    if (subject !== EVENTS) return this.context.broker.mesh.answer(subject, fields, path[0]!);
    await this.receiver.take(path[0]!, fields as Batch);
    return {};
  }

  /** Only those of brokers that can be reached, so that one that is forgotten does not come back by hearsay. */
  profiles(): Profile[] {
    const reachable = [...this.brokers.values()].flatMap(({ path, known }) => (path ? [known.profile] : []));
    return this.own.current ? [this.own.current, ...reachable] : [];
  }

  learn(profiles: Profile[], from: Neighbour): void {
    for (const profile of profiles) {
      const { id, version } = profile;
      let far = this.brokers.get(id);
      if (id === this.id) this.own.outbid(version);
      if (id === this.id || version <= (far?.known.profile.version ?? -1)) continue;
      if (!far && this.brokers.size >= MAX_BROKERS - 1)
        throw new LimitError(`At most ${MAX_BROKERS} brokers can be linked.`);
      const seen = this.context.clock.now();
      far ??= this.meet({ profile: { ...profile, advertisements: [] }, through: from.id, seen });
      far.update(profile, from.account);
      this.save(far);
    }
    if (profiles.length) this.findWays();
  }

  /** Counts an event that is meant for a broker towards the link that it would take. */
  countQueued({ known }: FarBroker, { sequence }: TocsinEvent): void {
    const tally = this.tallyOf(known.through);
    if (tally.lastQueued !== sequence) Object.assign(tally, { lastQueued: sequence, queued: tally.queued + 1 });
  }

  dispose(): void {
    this.isEnded = true;
    this.beating?.dispose();
    for (const { sender } of this.brokers.values()) sender.dispose();
    for (const { channel } of this.neighbours) channel.wire.fail('The link has stopped.');
  }

  private tallyOf(id: string): Tally {
    if (!this.tallies.has(id)) this.tallies.set(id, { address: '', sent: 0, received: 0, queued: 0 });
    return this.tallies.get(id)!;
  }

  private meet(known: Known): FarBroker {
    const { id, name } = known.profile;
    const sender = new StreamSender(this.context, {
      ...{ kind: 'tocsin-link', name: id, stream: '', sender: this.name, receiver: name },
      isReachable: () => far.path !== undefined,
      send: (batch) => this.ask(id, EVENTS, batch),
    });
    const far: FarBroker = new FarBroker(this.context, known, sender, this.silentSession(`link:${name}`), (event) => {
      const trail = this.receiver.trailOf(event);
      if (trail?.via) return;
      this.countQueued(far, event);
      sender.add(event, trail);
    });
    if (known.address) this.tallyOf(id).address = known.address;
    this.brokers.set(id, far);
    this.keepBeating();
    return far;
  }

  private save({ known }: FarBroker): void {
    known.address = this.tallies.get(known.profile.id)?.address || undefined;
    this.context.broker.storage.put(BROKERS, known.profile.id, known);
  }

  /** The fewest links, of those that both their ends say are up. */
  private findWays(): void {
    const { brokers } = this;
    const paths = new Map(this.neighbours.map(({ id }) => [id, [this.id, id]]));
    for (const [id, path] of paths)
      for (const next of brokers.get(id)?.known.profile.neighbours ?? [])
        if (!paths.has(next) && brokers.get(next)?.known.profile.neighbours.includes(id))
          paths.set(next, [...path, next]);
    for (const [id, far] of brokers) {
      const before = far.path?.[1];
      far.path = paths.get(id);
      if (far.path?.[1] !== before) {
        Object.assign(far.known, { through: far.path?.[1] ?? before, seen: this.context.clock.now() });
        this.save(far);
      }
      far.sender.wake();
    }
    this.tellAll();
    this.changed.emit();
  }

  private tellAll(evenIfNone = false): void {
    if (!this.isEnded) for (const neighbour of this.neighbours) neighbour.tell(evenIfNone);
  }

  private keepBeating(): void {
    let beats = 0;
    this.beating ??= every(this.context.clock, 1000, () => {
      for (const { channel } of this.neighbours)
        if (++channel.silence > HEARTBEAT.silence) channel.wire.fail('It does not answer.');
      if (this.neighbours.length) this.own.look().catch((error: unknown) => this.context.fail(error));
      if (++beats % HEARTBEAT.every === 0) this.tellAll(true);
      // After a long stop, the others first get the time to dial.
      if (beats > 2 * HEARTBEAT.silence) for (const far of this.brokers.values()) this.age(far);
    });
  }

  private age(far: FarBroker): void {
    const { clock, settings, broker, log } = this.context;
    const { known, sender } = far;
    const away = clock.now() - known.seen;
    if (far.path && away > SEEN_EVERY) {
      known.seen += away;
      this.save(far);
    }
    if (far.path || away <= settings.forgetAfter) return;
    log.warn(`The broker ${far.name} is forgotten, with ${plural(sender.queue.size, 'event')} stored for it.`);
    this.context.counter('forgotten', 'Events dropped because their broker was away too long').add(sender.queue.size);
    far.forget();
    for (const table of [this.brokers, this.tallies]) table.delete(known.profile.id);
    broker.storage.delete(BROKERS, known.profile.id);
  }
}
