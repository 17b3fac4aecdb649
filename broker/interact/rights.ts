import { ForbiddenError, filterCovers, filtersOverlap, quote, topicMatches } from '../sdk/index.ts';

const MAX_REMEMBERED = 10_000;

/** A set of topics, given as filters. One that starts with `!` takes its topics away. */
export class TopicRights {
  static readonly ALL = new TopicRights(undefined);
  static readonly NONE = new TopicRights([]);

  private readonly allowed: string[] | undefined;
  private readonly denied: string[];
  private readonly verdicts = new Map<string, boolean>();

  constructor(filters: readonly string[] | undefined) {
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

  hasSomeOf(filter: string): boolean {
    const allowed = this.allowed?.some((each) => filtersOverlap(each, filter)) ?? true;
    return allowed && !this.denied.some((each) => filterCovers(each, filter));
  }
}

/** What one user may do now. The gate changes it in place, so that whoever holds it follows the account. */
export class Rights {
  /** Whether a stored subscription sends to the people of another business, which makes it none of this user's. */
  isForeign: (subscription: string) => boolean = () => false;

  constructor(
    readonly user: string,
    public publish: TopicRights,
    public subscribe: TopicRights,
  ) {}

  refusal(action: 'publish on' | 'read' | 'read all of', topic: string): ForbiddenError {
    return new ForbiddenError(`${quote(this.user)} may not ${action} ${quote(topic)}. Ask an admin for that right.`);
  }
}

export const ALL_RIGHTS = new Rights('', TopicRights.ALL, TopicRights.ALL);
