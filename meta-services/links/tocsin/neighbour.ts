import {
  ForbiddenError,
  InputError,
  UnavailableError,
  parseJson,
  stringifyJson,
  type Labelled,
  type Counter,
  type MeshAnswer,
  type Session,
} from '../../../sdk/internal.ts';
import { Channel, type Wire } from './channel.ts';
import { initOf } from './stream-receiver.ts';
import { Repeats } from './repeats.ts';
import { type Carried, Profiles, checked, type Batch, type Profile, type Question } from './shapes.ts';

export const EVENTS = 'events';
/** A match holds its events' data, and those may be matches. */
const MAX_DEPTH = 1000;
const PROFILES = 'profiles';

/** The copy of a match for those who may have only its fields, if it shares them. */
function redacted(event: Carried): Carried[] {
  if (event.sharing !== 'fields') return [];
  return [
    {
      ...event,
      sharing: 'redacted',
      body: stringifyJson({ ...(parseJson(event.body, MAX_DEPTH) as object), events: [] }),
    },
  ];
}

/** What has crossed to and from one broker, over all its connections. */
export interface Tally {
  address: string;
  sent: number;
  received: number;
  /** Events of this broker that were meant to cross, and the sequence number of the last. */
  queued: number;
  lastQueued?: number;
}

export interface LocalBroker {
  readonly id: string;
  readonly maxFrame: number;
  readonly withheld: Counter;
  /** The profiles that a neighbour should have. */
  profiles(): Profile[];
  learn(profiles: Profile[], from: Neighbour): void;
  /** Answers a question, or passes it on. */
  route(question: Question): Promise<MeshAnswer>;
}

/** A broker at the far end of one connection. All that crosses it, if only on its way elsewhere, is checked here. */
export class Neighbour {
  readonly id: string;
  readonly channel: Channel;
  private readonly repeats = new Repeats();
  /** The version of each profile that it has. */
  private readonly known = new Map<string, number>();
  private isTelling = false;

  /** @param account The session of the account that it dialled in with. One that was dialled is trusted. */
  constructor(
    wire: Wire,
    readonly account: Session | undefined,
    private readonly tally: Tally,
    private readonly local: LocalBroker,
  ) {
    this.id = wire.far.broker;
    this.channel = new Channel(wire, local.maxFrame, (question) => this.answer(question));
  }

  async ask(question: Question): Promise<MeshAnswer> {
    if (question.subject !== EVENTS) return this.channel.ask(question);
    const { stream, parcels: all } = question.fields as Batch;
    const parcels = all.flatMap((parcel) => {
      const event = [parcel.event, ...redacted(parcel.event)].find((each) => this.mayRead(each));
      return event ? { ...parcel, event } : [];
    });
    this.local.withheld.add(all.length - parcels.length);
    const fields = this.repeats.pack(question.path[0]!, { stream, parcels });
    try {
      const asking = this.channel.ask({ ...question, fields });
      this.tally.sent += fields.parcels.filter(({ event }) => event).length;
      return asking;
    } catch (error) {
      this.repeats.forgetSent();
      throw error;
    }
  }

  /** Sends the profiles that it lacks. One message is under way at a time, so that quick changes are sent as one. */
  tell(evenIfNone = false): void {
    if (this.isTelling) return;
    const { known, local } = this;
    const news = local.profiles().filter(({ id, version }) => version > (known.get(id) ?? -1));
    if (!news.length && !evenIfNone) return;
    const profiles = news.slice(0, 4).map((profile) => {
      known.set(profile.id, profile.version);
      const wants = profile.wants.flatMap((want) => {
        const known = this.account?.mayKnowOf(want.topic) ?? 'condition';
        return known === 'nothing' ? [] : known === 'filter' ? { topic: want.topic } : want;
      });
      return { ...profile, wants, advertisements: profile.advertisements.filter((each) => this.mayRead(each)) };
    });
    this.isTelling = true;
    this.ask({ path: [local.id, this.id], subject: PROFILES, fields: { profiles } }).then(
      () => ((this.isTelling = false), this.tell()),
      (error: unknown) => this.channel.wire.fail(error),
    );
  }

  private mayRead(event: Labelled): boolean {
    return this.account?.mayRead(event) ?? true;
  }

  private async answer({ path, subject, fields }: Question): Promise<MeshAnswer> {
    const { local } = this;
    const batch = subject === EVENTS ? this.repeats.unpack(fields) : undefined;
    if (path[path.indexOf(local.id) - 1] !== this.id || new Set(path).size < path.length)
      throw new InputError('A linked broker has asked along a path that does not lead from it to here.');
    if (subject === PROFILES) {
      const { profiles } = checked(Profiles, fields);
      for (const { id, version } of profiles) this.known.set(id, Math.max(version, this.known.get(id) ?? -1));
      local.learn(profiles, this);
      return {};
    }
    if (batch) this.tally.received += batch.whole;
    const answer = await local.route({ path, subject, fields: batch ? this.admitted(batch) : fields });
    const hidden = answer.events?.find(({ topic }) => !this.mayRead({ topic }));
    if (hidden) throw new ForbiddenError(`The account of a link on the way may not read ${hidden.topic}.`);
    return answer;
  }

  /** What its account may not publish ends among the rejected events. */
  private admitted(batch: Batch): Batch {
    const { account } = this;
    if (!account) return batch;
    const parcels = batch.parcels.filter(({ event }) => {
      try {
        account.vet(initOf(event));
        return true;
      } catch (error) {
        if (error instanceof UnavailableError) throw error;
        return false;
      }
    });
    return { stream: batch.stream, parcels };
  }
}
