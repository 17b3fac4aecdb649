import {
  DESKTOP_TOPIC,
  FROM_ANY_TOPIC,
  ForbiddenError,
  QUEUE_PREFIX,
  RECEIPT_TOPIC,
  filterCovers,
  filtersOf,
  filtersOverlap,
  quote,
  readsTables,
  topicMatches,
  type Expression,
  type Labelled,
  type Provenance,
  type Reader,
  type TocsinEvent,
} from '../../../sdk/internal.ts';

const DEAD_LETTERS = `${QUEUE_PREFIX}DLQ/`;
const MAX_REMEMBERED = 10_000;

/** A set of topics, given as filters. One that starts with `!` takes its topics away. */
export class TopicRights implements Reader {
  static readonly ALL = new TopicRights(undefined);
  static readonly NONE = new TopicRights([]);

  private readonly allowed: string[] | undefined;
  private readonly denied: string[];
  private readonly verdicts = new Map<string, boolean>();
  private readonly covered = new Map<Provenance, boolean>();

  constructor(readonly filters: readonly string[] | undefined) {
    // `#` alone means everything here, the topics that start with `$` included.
    this.allowed = filters?.includes('#') ? undefined : filters?.filter((filter) => !filter.startsWith('!'));
    this.denied = (filters ?? []).filter((filter) => filter.startsWith('!')).map((filter) => filter.slice(1));
  }

  get isAll(): boolean {
    return !this.allowed && !this.denied.length;
  }

  has(topic: string): boolean {
    if (this.isAll) return true;
    let verdict = this.verdicts.get(topic);
    if (verdict === undefined) {
      const fits = (filter: string): boolean => topicMatches(filter, topic);
      if (this.verdicts.size >= MAX_REMEMBERED) this.verdicts.clear();
      this.verdicts.set(topic, (verdict = (this.allowed?.some(fits) ?? true) && !this.denied.some(fits)));
    }
    return verdict;
  }

  hasAllOf(filter: string): boolean {
    const allowed = this.allowed?.some((each) => filterCovers(each, filter)) ?? true;
    return allowed && !this.denied.some((each) => filtersOverlap(each, filter));
  }

  covers(provenance: Provenance): boolean {
    if (this.isAll) return true;
    let verdict = this.covered.get(provenance);
    if (verdict === undefined) {
      if (this.covered.size >= MAX_REMEMBERED) this.covered.clear();
      this.covered.set(provenance, (verdict = filtersOf(provenance).every((filter) => this.hasAllOf(filter))));
    }
    return verdict;
  }

  /** Whether it has every topic that the other has, apart from the broker's own. It may say no where it cannot tell. */
  includes(other: TopicRights): boolean {
    const allows = (filter: string): boolean => this.allowed?.some((each) => filterCovers(each, filter)) ?? true;
    const isOwn = (filter: string): boolean => filter.startsWith('$');
    return (
      (other.allowed ?? ['#']).every((filter) => isOwn(filter) || allows(filter)) &&
      this.denied.every((filter) => isOwn(filter) || !other.hasSomeOf(filter))
    );
  }

  hasSomeOf(filter: string): boolean {
    const allowed = this.allowed?.some((each) => filtersOverlap(each, filter)) ?? true;
    return allowed && !this.denied.some((each) => filterCovers(each, filter));
  }
}

const byFilters = new Map<string, TopicRights>();

/** For filters that are stored with many things. Equal lists share one, and what it has worked out. */
export function topicRightsOf(filters: readonly string[]): TopicRights {
  const key = JSON.stringify(filters);
  if (!byFilters.has(key) && byFilters.size >= MAX_REMEMBERED) byFilters.clear();
  return byFilters.get(key) ?? byFilters.set(key, new TopicRights(filters)).get(key)!;
}

/** What one user may do now. The gate changes it in place, so that whoever holds it follows the account. */
export class Rights implements Reader {
  /** Whether a stored subscription sends to the people of another business, which makes it none of this user's. */
  isForeign: (subscription: string) => boolean = () => false;
  /** An operator may not read lookup tables, so not through a condition either. */
  mayLookUp = false;

  constructor(
    readonly user: string,
    public publish: TopicRights,
    public subscribe: TopicRights,
  ) {}

  /** Counts over all topics, and whatever else cannot be told apart by topic, are for those who have this. */
  get readsAll(): boolean {
    return this.covers(FROM_ANY_TOPIC);
  }

  covers(provenance: Provenance): boolean {
    return this.subscribe.covers(provenance);
  }

  /** Dead letters are also the events of the queue that they came from. */
  mayReadTopic(topic: string): boolean {
    const { subscribe } = this;
    if (!subscribe.has(topic)) return false;
    return !topic.startsWith(DEAD_LETTERS) || subscribe.has(QUEUE_PREFIX + topic.slice(DEAD_LETTERS.length));
  }

  /** Whether it may have this very event. */
  mayRead(event: Labelled): boolean {
    if (this.subscribe.isAll) return true;
    if (!this.mayReadTopic(event.topic)) return false;
    // These tell of alerts, though one that a channel publishes may not say of which.
    const usual = event.topic === DESKTOP_TOPIC || event.topic === RECEIPT_TOPIC ? FROM_ANY_TOPIC : undefined;
    const provenance = event.provenance ?? usual;
    return provenance === undefined || event.sharing === 'redacted' || this.covers(provenance);
  }

  /** Whether it may have the event, whole or redacted. */
  maySee(event: Labelled): boolean {
    return event.sharing === 'fields' ? this.mayReadTopic(event.topic) : this.mayRead(event);
  }

  /** A match is also for those who may read what it was made from, wherever it is published. */
  maySeeMatch(match: Labelled): boolean {
    return this.maySee(match) || (match.provenance !== undefined && this.covers(match.provenance));
  }

  /** As much of the event as it may have. */
  see(event: TocsinEvent): TocsinEvent | undefined {
    return this.mayRead(event) ? event : this.maySee(event) ? event.redacted() : undefined;
  }

  /** As much of a match as it may have. See {@link maySeeMatch}. */
  seeMatch(match: TocsinEvent): TocsinEvent | undefined {
    return this.covers(match.provenance!) ? match : this.see(match);
  }

  refuseLookups(expression: Expression): void {
    if (!this.mayLookUp && readsTables(expression))
      throw new ForbiddenError(`lookup() reads the tables, which takes the role analyst. Ask an admin for that.`);
  }

  refusal(action: 'publish on' | 'read' | 'read all of', topic: string): ForbiddenError {
    return new ForbiddenError(`${quote(this.user)} may not ${action} ${quote(topic)}. Ask an admin for that right.`);
  }
}

export const ALL_RIGHTS = Object.assign(new Rights('', TopicRights.ALL, TopicRights.ALL), { mayLookUp: true });
export const NO_RIGHTS = new Rights('', TopicRights.NONE, TopicRights.NONE);
