/** `<event each>`: makes an event of each item of a list. */
import {
  compileCondition,
  compileExpression,
  expressionsOf,
  fieldOfItem,
  isRecord,
  itemsOf,
  partsOf,
  printExpression,
  readTime,
  toData,
  type Data,
  type Environment,
  type Evaluate,
  type Expression,
  type Subscription,
  type Test,
  type TocsinEvent,
} from '../contracts/index.ts';
import type { CompiledPattern, Leaf } from './compile.ts';
import type { Offer } from './event-clock.ts';

interface List {
  read: Evaluate;
  /** The field that holds it, unless the subscription reads that too. A copy in each item would take the square of its size. */
  leftOut: string | undefined;
  tests: Map<Leaf, Test | undefined>;
}

export class Splitter {
  private readonly lists = new Map<Leaf, List>();
  /** The fields that the subscription reads, which need not be those of an event's `data`. */
  private readonly names: string[];

  private constructor(subscription: Subscription, leaves: readonly Leaf[], environment: Environment) {
    const lists = subscription.nodes.flatMap((node) => (node.kind === 'event' ? (node.each?.list ?? []) : []));
    const others = expressionsOf(subscription).flatMap(([, expressions]) =>
      expressions.filter((each) => !lists.includes(each)),
    );
    const namesIn = (expression: Expression): string[] =>
      partsOf(expression).flatMap((part) => (part.kind === 'field' ? part.path[0] : []));
    this.names = [...new Set(others.flatMap(namesIn))];
    const byText = new Map<string, List>();
    for (const leaf of leaves) {
      const { list, condition } = leaf.source.each!;
      const text = printExpression(list);
      const [name] = namesIn(list);
      const leftOut = this.names.some((each) => each.toLowerCase() === name?.toLowerCase())
        ? undefined
        : name?.toLowerCase();
      const shared = byText.get(text) ?? { read: compileExpression(list, environment), leftOut, tests: new Map() };
      shared.tests.set(leaf, condition && compileCondition(condition, environment));
      byText.set(text, shared);
      this.lists.set(leaf, shared);
    }
  }

  /** Undefined for a subscription with no `each`. */
  static neededFor(subscription: Subscription, { leaves, environment }: CompiledPattern): Splitter | undefined {
    const splitting = leaves.filter(({ source }) => source.each);
    return splitting.length ? new Splitter(subscription, splitting, environment) : undefined;
  }

  /** The event for the nodes that take it whole, and then its items. An item that meets no condition only tells the time. */
  split(offer: Offer): Offer[] {
    const { event, leaves, cause } = offer;
    const lists = new Set(leaves.flatMap((leaf) => this.lists.get(leaf) ?? []));
    if (!lists.size) return [offer];
    const whole = leaves.filter((leaf) => !this.lists.has(leaf));
    const items = [...lists].flatMap((list) =>
      this.eventsOf(list, event).map((item) => {
        const takes = (leaf: Leaf): boolean => list.tests.has(leaf) && (list.tests.get(leaf)?.(item) ?? true);
        return { event: item, leaves: leaves.filter(takes), cause };
      }),
    );
    return whole.length ? [{ event, leaves: whole, cause }, ...items] : items;
  }

  itemsFor(leaf: Leaf, event: TocsinEvent): TocsinEvent[] {
    return this.eventsOf(this.lists.get(leaf)!, event);
  }

  private eventsOf({ read, leftOut }: List, event: TocsinEvent): TocsinEvent[] {
    const list = read(event);
    if (list === null) return [];
    const { data, headers, ownId, ownTime } = event;
    const isBeside = (name: string): boolean => !Object.hasOwn(headers, name) && fieldOfItem(data, name) === undefined;
    const around = [
      ...Object.entries(isRecord(data) ? data : {}),
      ...this.names
        .filter(isBeside)
        .map((name): [string, Data] => [name, toData(event.field(name))])
        .filter(([, value]) => value !== null),
    ].filter(([name]) => name.toLowerCase() !== leftOut);
    const [init, form] = [
      { body: undefined, contentType: undefined, native: undefined },
      event.form === 'untyped' ? event.form : undefined,
    ];
    return itemsOf(list).map((item, at) => {
      const own = isRecord(item) ? item : { value: toData(item) };
      const shows = ([name]: [string, Data]): boolean => fieldOfItem(own, name) === undefined;
      return event.with({
        ...init,
        form,
        id: `${ownId}#${at + 1}`,
        time: readTime(own.time ?? null) ?? ownTime,
        headers: Object.fromEntries(Object.entries(headers).filter(shows)),
        data: { ...own, ...Object.fromEntries(around.filter(shows)) },
      });
    });
  }
}

/** Whether its events can have other times than those that they come in, so that even a file needs the event clock. */
export function timesItems({ clock, nodes }: Subscription): boolean {
  return clock === 'event' && nodes.some((node) => node.kind === 'event' && node.each);
}
