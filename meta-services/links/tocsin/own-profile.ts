import {
  portableCondition,
  printExpression,
  stringifyJson,
  type BrokerContext,
  type Disposable,
  type EventType,
  type Session,
  type Want,
} from '../../../sdk/internal.ts';
import { MAX_ADVERTISEMENTS, MAX_WANTS, SOURCE, type Profile, type Wanted } from './shapes.ts';

const MAX_CONDITION_LENGTH = 1000;
const MAX_ADVERTISED_LENGTH = 500_000;

/** Each asks for more than the last, in fewer words. */
const WIDENINGS: ((topic: string) => string)[] = [
  (topic) => topic,
  (topic) => topic.replace(/^([^/]*\/[^/#]*)\/.*$/s, '$1/#'),
  (topic) => topic.replace(/\/.*$/s, '/#'),
  () => '#',
];

function fewEnough(wants: Wanted[]): Wanted[] {
  if (wants.length <= MAX_WANTS) return wants;
  let topics = wants.map(({ topic }) => topic);
  for (const widen of WIDENINGS) if ((topics = [...new Set(topics.map(widen))]).length <= MAX_WANTS) break;
  return topics.map((topic) => ({ topic }));
}

/** Keeps this broker's profile up to date. It costs nothing until {@link refresh} is first called. */
export class OwnProfile {
  current: Profile | undefined;
  /** Those that want events on behalf of other brokers, who speak for themselves. */
  readonly silent = new WeakSet<Session>();
  private readonly wants = new Map<string, { wanted: Wanted; count: number }>();
  private readonly keys = new WeakMap<Want, string>();
  private following: Disposable | undefined;
  private advertisements: EventType[] = [];
  private version = 0;
  private isStale = false;
  private isDue = false;

  constructor(
    private readonly context: BrokerContext,
    private readonly name: string,
    private readonly neighbours: () => string[],
    private readonly changed: () => void,
  ) {}

  /** Makes it anew at the end of the turn, when a want that only went to come again is back. */
  refresh(): void {
    const { broker, clock } = this.context;
    if (!this.following) {
      this.following = broker.demand.follow((want, change) => this.count(want, change === 'added' ? 1 : -1));
      for (const want of broker.demand.current()) this.count(want, 1);
    }
    if (this.isDue) return;
    this.isDue = true;
    setImmediate(() => {
      this.isDue = this.isStale = false;
      this.current = {
        ...{ id: broker.mesh.id, name: this.name, neighbours: this.neighbours(), advertisements: this.advertisements },
        version: (this.version = Math.max(this.version + 1, Math.floor(clock.now()))),
        wants: fewEnough([...this.wants.values()].map(({ wanted }) => wanted)),
      };
      this.changed();
    });
  }

  /** Others hold a profile of this version, which after a restart may be higher than the present one. */
  outbid(version: number): void {
    if (version > this.version) [this.version, this.isStale] = [version, true];
  }

  /** For each second in which there is a neighbour. */
  async look(): Promise<void> {
    const all = await this.context.broker.api.as({ name: 'admin', role: 'admin' }).call('advertisements.list', {});
    const own = all.filter(({ source }) => !source.startsWith(SOURCE));
    let room = MAX_ADVERTISED_LENGTH;
    const advertisements = [...new Map(own.map(({ topic, fields }) => [topic, { topic, fields }])).values()]
      .slice(0, MAX_ADVERTISEMENTS)
      .filter((each) => (room -= stringifyJson(each).length) > 0);
    if (!this.isStale && stringifyJson(advertisements) === stringifyJson(this.advertisements)) return;
    this.advertisements = advertisements;
    this.refresh();
  }

  private count(want: Want, step: 1 | -1): void {
    const { topic, session } = want;
    if (topic.startsWith('$') || (session && this.silent.has(session))) return;
    const condition = step > 0 && portableCondition(want.condition);
    const text = condition ? printExpression(condition) : '';
    const wanted = { topic, when: text && text.length <= MAX_CONDITION_LENGTH ? text : undefined };
    const key = this.keys.get(want) ?? JSON.stringify(wanted);
    const entry = this.wants.get(key) ?? { wanted, count: 0 };
    this.keys.set(want, key);
    if ((entry.count += step) > 0) this.wants.set(key, entry);
    else this.wants.delete(key);
    if (entry.count > (step > 0 ? 1 : 0)) return;
    // With so many, making it anew in every turn would slow the broker.
    if (this.wants.size > MAX_WANTS) this.isStale = true;
    else this.refresh();
  }
}
