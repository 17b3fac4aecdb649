import {
  compileCondition,
  parseCondition,
  stringifyJson,
  topicFilterFault,
  topicMatches,
  type BrokerContext,
  type Disposable,
  type EventType,
  type Expression,
  type Session,
  type Test,
  type TocsinEvent,
} from '../../../sdk/internal.ts';
import type { StreamSender } from './stream-sender.ts';
import { SOURCE, type Profile, type Wanted } from './shapes.ts';

/** What is kept on disk of another broker. */
export interface Known {
  profile: Profile;
  /** The neighbour that the way to it last began with. */
  through: string;
  /** When it could last be reached, to within a minute. */
  seen: number;
  /** Set once it has been a neighbour. */
  address?: string | undefined;
}

/** What cannot be tested here, as from a later version, is taken as true. */
function readCondition(when: string | undefined): { condition?: Expression; test?: Test } {
  try {
    const condition = when ? parseCondition(when) : undefined;
    return { condition, test: condition && compileCondition(condition) };
  } catch {
    return {};
  }
}

/** Another broker, near or far. Its wants stand here as its own, whether it can be reached or not. */
export class FarBroker {
  /** The way to it, from this broker on, while there is one. */
  path: string[] | undefined;
  private readonly interests = new Map<string, { topic: string; test: Test | undefined; held: Disposable }>();
  private lastTaken = 0;

  constructor(
    private readonly context: BrokerContext,
    readonly known: Known,
    readonly sender: StreamSender,
    private readonly session: Session,
    private readonly take: (event: TocsinEvent) => void,
  ) {
    this.want(known.profile.wants);
  }

  get name(): string {
    return this.known.profile.name;
  }

  wants(event: TocsinEvent): boolean {
    return [...this.interests.values()].some(
      ({ topic, test }) => topicMatches(topic, event.topic) && (test?.(event) ?? true),
    );
  }

  /** `account` is what its advertisements are made with. */
  update(profile: Profile, account = this.session): void {
    this.advertise(profile, account);
    this.known.profile = profile;
    this.want(profile.wants);
  }

  /** With all that is stored for it. */
  forget(): void {
    this.advertise({ name: this.name, advertisements: [] }, this.session);
    this.sender.dispose();
    this.sender.queue.destroy();
    this.session.dispose();
  }

  private want(wants: Wanted[]): void {
    const { interests } = this;
    const now = new Map(wants.map((wanted) => [JSON.stringify([wanted.topic, wanted.when]), wanted]));
    for (const [key, { held }] of interests) if (!now.has(key) && interests.delete(key)) held.dispose();
    for (const [key, { topic, when }] of now) {
      if (interests.has(key) || topic.startsWith('$') || topicFilterFault(topic)) continue;
      const { condition, test } = readCondition(when);
      const held = this.session.subscribe({ topic, condition, durable: true, receive: this.receive });
      interests.set(key, { topic, test, held });
    }
  }

  /** What several of its wants cover goes once. */
  private readonly receive = (event: TocsinEvent): void => {
    if (event.sequence === this.lastTaken) return;
    this.lastTaken = event.sequence;
    this.take(event);
  };

  private advertise(next: Pick<Profile, 'name' | 'advertisements'>, account: Session): void {
    const keyed = ({ name, advertisements }: typeof next): Map<string, EventType> =>
      new Map(advertisements.map((each) => [stringifyJson([name, each]), each]));
    const [before, after] = [keyed(this.known.profile), keyed(next)];
    const say = (session: Session, verb: string, name: string, each: EventType): void => {
      const event = { topic: `$tocsin/${verb}`, source: SOURCE + name, body: Buffer.from(stringifyJson(each)) };
      try {
        session.publish({ ...event, contentType: 'application/json' })?.catch(() => undefined);
      } catch {
        this.context.counter('refused_advertisements', 'Advertisements of linked brokers that were refused').add();
      }
    };
    for (const [key, each] of before) if (!after.has(key)) say(this.session, 'withdraw', this.name, each);
    for (const [key, each] of after) if (!before.has(key)) say(account, 'advertise', next.name, each);
  }
}
