import { allOf, conjunctsOf, readsOtherEvents, type Expression } from '../condition/expression.ts';
import { eventNodesOf, type EventNode, type PatternNode, type Settings } from '../subscription.ts';
import type { Element } from '../syntax/element.ts';
import { placeAttributes, type AttributeSpec, type Context, type Provided, type TagSpec } from '../vocabulary.ts';
import { plural } from '../words.ts';
import type { Aliases } from './aliases.ts';
import { readAttributes } from './attributes.ts';
import { valueOf, type Checker } from './checker.ts';

/** Where an element stands. */
interface Position {
  id: string;
  parent?: Element;
  /** The children before it, in the `<seq>` that holds it directly or through a `<not>`, or in its run. */
  earlier: Element[];
}

type Base = Pick<PatternNode, 'id' | 'index' | 'tag' | 'children' | 'element'>;

/** Builds the typed nodes of one pattern. Where the checker has failed, what it builds is not used. */
export class PatternBuilder {
  readonly nodes: PatternNode[] = [];
  readonly aliasNodes = new Map<string, number[]>();

  constructor(
    private readonly checker: Checker,
    private readonly aliases: Aliases,
    private readonly by: Expression[],
  ) {}

  build(element: Element, position: Position = { id: '1', earlier: [] }): PatternNode | undefined {
    const tag = this.checker.tagOf(element, 'pattern');
    const children = element.children.flatMap((child, index) => {
      const isOrdered = element.tag === 'seq' || tag?.children?.places;
      const earlier = isOrdered ? element.children.slice(0, index) : element.tag === 'not' ? position.earlier : [];
      // Beneath a tag that belongs elsewhere, every child would be reported as misplaced too.
      if (!tag && this.checker.vocabulary.tags.some(({ name }) => name === child.tag && child.tag !== 'event'))
        return [];
      return this.build(child, { id: `${position.id}.${index + 1}`, parent: element, earlier }) ?? [];
    });
    if (!tag) return undefined;
    this.checkChildren(element, tag);
    const base = { id: position.id, index: this.nodes.length, tag: tag.name, children, element };
    const node = tag.name === 'event' ? this.event(base, tag, position) : this.branch(base, tag, position);
    this.nodes.push(node);
    for (const name of this.aliases.namesOf(element)) {
      const indexes = eventNodesOf(node).map(({ index }) => index);
      this.aliasNodes.set(name, [...(this.aliasNodes.get(name) ?? []), ...indexes]);
    }
    return node;
  }

  private checkChildren(element: Element, { name, children: rule = { min: 0, max: 0 } }: TagSpec): void {
    const { children } = element;
    const { min, max = Infinity, onlyEvents } = rule;
    const what = onlyEvents ? '<event>' : 'node';
    if (children.length < min) {
      const needed = `${min === max ? '' : 'at least '}${plural(min, what)}`;
      this.checker.error(
        { element },
        `<${name}> needs ${needed} inside it. Add ${min - children.length === 1 ? 'one' : 'them'}.`,
      );
    } else if (children.length > max) {
      const advice =
        max === 0 ? 'Put both inside a <seq>, <and> or <or>.' : onlyEvents ? 'Remove this.' : 'Join them with <or>.';
      this.checker.error(
        { element: children[max]! },
        `<${name}> holds ${max ? `only ${plural(max, what)}` : 'no nodes'}. ${advice}`,
      );
    } else if (onlyEvents) {
      const known = (child: Element): boolean => this.checker.vocabulary.tags.some((tag) => tag.name === child.tag);
      const other = children.find((child) => child.tag !== 'event' && known(child));
      if (other) this.checker.error({ element: other }, `<${name}> holds only <event>. Take <${other.tag}> out of it.`);
    }
  }

  private event(base: Base, tag: TagSpec, { parent, earlier }: Position): EventNode {
    const { element } = base;
    const ofPlace = placeAttributes(this.checker.vocabulary, parent?.tag);
    const scope = this.aliases.conditionScope(element, earlier, ofPlace !== undefined);
    const settings = readAttributes(this.checker, element, tag, scope, parent?.tag);
    const { topic, when, by = this.by, each } = settings;
    const pick = (specs: AttributeSpec[]): Settings =>
      Object.fromEntries(specs.flatMap(({ name }) => (name in settings ? [[name, settings[name]]] : [])));
    if (by === '*' && parent?.tag !== 'not') {
      this.checker.error(valueOf(element, 'by'), 'by="*" is only for an <event> inside <not>. Name a field instead.');
    }
    const conjuncts = when ? conjunctsOf(when as Expression) : [];
    const correlated = conjuncts.filter(readsOtherEvents);
    // Under `recent` an event that fails a test made for each candidate still hides older ones, so it must arrive.
    const hides = correlated.length > 0 && parent?.attributes.context?.trim().toLowerCase() === 'recent';
    const late = hides || ofPlace ? conjuncts : correlated;
    const condition = allOf(conjuncts.filter((conjunct) => !late.includes(conjunct)));
    return nodeOf(base, {
      kind: 'event' as const,
      topic: topic as string,
      condition: each ? undefined : condition,
      correlation: allOf(late),
      each: each ? { list: each as Expression, condition } : undefined,
      place: ofPlace && pick(ofPlace),
      by: by as EventNode['by'],
      extras: pick(this.checker.vocabulary.eventAttributes),
    });
  }

  private branch(base: Base, tag: TagSpec & Provided, { parent }: Position): PatternNode {
    const { element } = base;
    const settings = readAttributes(this.checker, element, tag, this.aliases.guardScope(element));
    const guard = settings.when as Expression | undefined;
    switch (tag.name) {
      case 'seq':
      case 'and':
        if (tag.name === 'seq') this.checkNots(element);
        return nodeOf(base, { kind: tag.name, ...combining(settings), guard });
      case 'or':
        return nodeOf(base, { kind: 'or' as const, guard });
      case 'not':
        if (parent?.tag !== 'seq') {
          this.checker.error(
            { element },
            '<not> stands only inside <seq>. To catch a topic going quiet, use <silence>.',
          );
        }
        return { ...base, kind: 'not', children: base.children as EventNode[] };
      default: {
        const ownsWhen = tag.attributes.some(({ name }) => name === 'when');
        return nodeOf(base, {
          kind: 'operator' as const,
          service: tag.service ?? '',
          settings,
          guard: ownsWhen ? undefined : guard,
        });
      }
    }
  }

  private checkNots(seq: Element): void {
    const { children } = seq;
    if (children.length && children.every(({ tag }) => tag === 'not')) {
      this.checker.error({ element: seq }, '<seq> holds only <not>. Add what must happen before or after.');
      return;
    }
    const outer = [children[0], children.at(-1)].find((child) => child?.tag === 'not');
    if (outer && seq.attributes.within === undefined) {
      const message = 'A <not> that is first or last needs to know how long to watch. Add within="..." to its <seq>.';
      this.checker.error({ element: outer }, message);
    }
  }
}

/** Not a spread, which gives each node a hidden class of its own, and so slows every read once there are thousands. */
const nodeOf = <Own extends object>(base: Base, own: Own): Base & Own => Object.assign({}, base, own);

function combining({ within = Infinity, context }: Settings): { within: number; context: Context } {
  return { within: within as number, context: context as Context };
}
