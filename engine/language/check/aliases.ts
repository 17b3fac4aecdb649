import type { AliasScope } from '../condition/parse.ts';
import { PLAIN_NAME } from '../condition/tokens.ts';
import type { Element } from '../syntax/element.ts';

function descendants(element: Element): Element[] {
  return [element, ...element.children.flatMap(descendants)];
}

/** Knows each node's alias before any condition is read, since a condition can only be parsed knowing them. */
export class Aliases {
  private readonly names = new Map<Element, string>();
  /** A topic that is a plain word and appears once is its own alias. */
  private readonly implied = new Map<Element, string>();
  private readonly written = new Set<string>();

  constructor(pattern: Element) {
    const elements = descendants(pattern);
    for (const element of elements) {
      const name = element.attributes.as?.trim();
      if (!name) continue;
      this.names.set(element, name);
      this.written.add(name);
    }
    const events = elements.filter(({ tag }) => tag === 'event');
    const topics = events.map(({ attributes }) => attributes.topic?.trim() ?? '');
    for (const [index, topic] of topics.entries()) {
      const once = topics.indexOf(topic) === topics.lastIndexOf(topic);
      if (once && PLAIN_NAME.test(topic) && !this.written.has(topic)) this.implied.set(events[index]!, topic);
    }
  }

  namesOf(element: Element): string[] {
    return [this.names.get(element), this.implied.get(element)].filter((name) => name !== undefined);
  }

  /** The aliases of the events that an occurrence of `element` can hold. */
  private beneath(element: Element): string[] {
    if (element.tag === 'not') return [];
    return [...this.namesOf(element), ...element.children.flatMap((child) => this.beneath(child))];
  }

  private unreadable(reason: (name: string) => string): Map<string, string> {
    return new Map([...this.written].map((name) => [name, reason(name)]));
  }

  /** For a guard on `element`, or a field when it is the whole pattern. */
  guardScope(element: Element): AliasScope {
    return {
      readable: new Set(this.beneath(element)),
      unreadable: this.unreadable(
        (name) => `No occurrence of this node holds ${name}. Read only aliases from inside it, and none from a <not>.`,
      ),
    };
  }

  /** For the condition of an `<event>`. `earlier` are the children before it, if its parent is a `<seq>` or a run. */
  conditionScope(element: Element, earlier: Element[], isRow: boolean): AliasScope {
    const name = this.names.get(element) ?? this.implied.get(element);
    const readable = isRow ? [...earlier, element] : earlier;
    return {
      isEvent: true,
      isRow,
      readable: readable.length ? new Set(readable.flatMap((child) => this.beneath(child))) : undefined,
      own: name === undefined ? undefined : { name, implied: !this.names.has(element) },
      unreadable: this.unreadable(
        (other) =>
          `${other} is not an earlier child of the <${isRow ? 'run' : 'seq'}> that holds this event. Move the test to the guard of a node that holds both.`,
      ),
    };
  }
}
