import { InputError, LimitError, NotFoundError, quote, topicFault, topicMatches } from '../sdk/internal.ts';

const MAX_FILTERS = 1000;

/** A topic's first level is its domain, and the rest its event type. `*`, the default, stands for any. */
export interface EventFilter {
  id: number;
  domain: string;
  type: string;
}

/** While it is empty every event passes. After that, those that fit one of its filters do. */
export class FilterList {
  private readonly filters = new Map<number, { filter: EventFilter; topic: string }>();
  private lastId = 0;

  /** Gives the new filter's id. */
  add({ domain = '*', type = '*' }: Partial<Omit<EventFilter, 'id'>>): number {
    const fault = domain.includes('/') ? 'holds a /. Put the rest in the type' : topicFault(domain);
    if (fault) throw new InputError(`The domain ${quote(domain)} ${fault}.`);
    if (topicFault(type)) throw new InputError(`The event type ${quote(type)} ${topicFault(type)}.`);
    if (this.filters.size >= MAX_FILTERS)
      throw new LimitError(`A proxy has ${MAX_FILTERS} filters at most. Remove some.`);
    const id = ++this.lastId;
    const topic = `${domain === '*' ? '+' : domain}/${type === '*' ? '#' : type}`;
    this.filters.set(id, { filter: { id, domain, type }, topic });
    return id;
  }

  remove(id: number): void {
    if (!this.filters.delete(id)) throw new NotFoundError(`There is no filter with the id ${id}.`);
  }

  list(): EventFilter[] {
    return [...this.filters.values()].map(({ filter }) => ({ ...filter }));
  }

  passes(topic: string): boolean {
    return !this.filters.size || [...this.filters.values()].some((each) => topicMatches(each.topic, topic));
  }
}
