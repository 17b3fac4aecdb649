import {
  InputError,
  UnavailableError,
  asTruth,
  compileCondition,
  compileExpression,
  lastEventOf,
  listWords,
  readsOf,
  toText,
  type CompiledEvent,
  type CompiledNode,
  type Element,
  type EngineServices,
  type Environment,
  type EventNode,
  type Expression,
  type Operator,
  type OperatorNode,
  type Pattern,
  type PatternNode,
  type PlaceSetup,
  type Rule,
  type Subscription,
  type TocsinEvent,
  type Document,
} from '../contracts/index.ts';
import { RunnableOperator } from './operator-node.ts';
import { aggregatesOver, samplingOf } from './reading.ts';
import { WeakCache } from './weak-cache.ts';
import { whyNot } from './why-not.ts';

/** An operator refused what stands at this place of a subscription. */
export class RefusedNode extends InputError {
  constructor(
    message: string,
    readonly element: Element,
    readonly attribute?: string,
  ) {
    super(message);
  }
}

/** An `<event>` node with what the engine needs of it before a detector sees anything. */
export interface Leaf extends CompiledEvent {
  /** The conditions that operators brought as attributes. */
  readonly extras: { attribute: string; test: (event: TocsinEvent) => boolean }[];
  /** Null without `by`; undefined when the key is NULL. Absent for `by="*"`. */
  readonly keyOf?: (event: TocsinEvent) => string | null | undefined;
  /** For one that is kept for every key: for how long. */
  readonly keptFor: number;
  /** Its index as a list, which is what most events give a machine. */
  readonly alone: readonly number[];
}

export interface CompiledPattern extends Pattern {
  readonly environment: Environment;
  readonly leaves: readonly Leaf[];
  readonly operators: readonly RunnableOperator[];
  /** The leaves that begin with the retained values of their topics. */
  readonly primed: readonly Leaf[];
}

const NO_EXTRAS: Leaf['extras'] = [];
/** Shared by all patterns, so that they are in the processor's cache. */
const ALONE: number[][] = [];
const NO_KEY = (): null => null;
const fieldKeys = new WeakCache<NonNullable<Leaf['keyOf']>>();

function fieldKey(name: string): Leaf['keyOf'] {
  return fieldKeys.get(name, () => (event) => {
    const value = event.field(name);
    return value === null ? undefined : toText(value);
  });
}

export function compileKey(by: Expression[], environment: Environment = {}): Leaf['keyOf'] {
  if (!by.length) return NO_KEY;
  const [first] = by;
  // The usual key. With many patterns, each closure of their own on the way to it would be a trip to memory.
  if (by.length === 1 && first?.kind === 'field' && first.alias === undefined && first.path.length === 1) {
    const [name] = first.path;
    return fieldKey(name);
  }
  const parts = by.map((part) => compileExpression(part, environment));
  return (event) => {
    let key: string | undefined;
    for (const part of parts) {
      const value = part(event);
      if (value === null) return undefined;
      key = key === undefined ? toText(value) : `${key}/${toText(value)}`;
    }
    return key;
  };
}

function refusing<T>(make: () => T, element: Element, attribute?: string): T {
  try {
    return make();
  } catch (error) {
    throw error instanceof InputError ? new RefusedNode(error.message, element, attribute) : error;
  }
}

class PatternCompiler {
  readonly nodes: CompiledNode[] = [];
  readonly environment: Environment;

  constructor(
    private readonly subscription: Subscription,
    private readonly services: EngineServices,
    shared: Environment,
  ) {
    this.environment = { ...shared, aliases: subscription.aliases };
  }

  /** `path` is the node's ancestors, nearest first. */
  compile(source: PatternNode, path: PatternNode[] = []): CompiledNode {
    const children = source.children.map((child) => this.compile(child, [source, ...path]));
    const parent = path[0]?.index ?? -1;
    const position = path[0]?.children.indexOf(source as never) ?? 0;
    const longestDelay = Math.max(0, ...children.map((child) => child.longestDelay));
    const base = { index: source.index, parent, position, children, longestDelay };
    // Not a spread: that gives each node a hidden class of its own, and a thousand patterns then miss V8's caches at each read.
    const nodeWith = <Own extends object>(own: Own): typeof base & Own => Object.assign({}, base, own);
    const guard = 'guard' in source && source.guard ? compileCondition(source.guard, this.environment) : undefined;
    const compiled = (): CompiledNode => {
      switch (source.kind) {
        case 'event':
          return Object.assign(nodeWith({ kind: source.kind, source }), this.leaf(source, path));
        case 'not':
          return nodeWith({ kind: source.kind, source });
        case 'or':
          return nodeWith({ kind: source.kind, source, guard });
        case 'seq':
        case 'and': {
          const { kind, within, context } = source;
          return nodeWith({ kind, source, guard, within, context, longestDelay: within });
        }
        case 'operator':
          return new RunnableOperator(
            source,
            parent,
            position,
            children,
            this.rule(source, children, parent < 0),
            guard,
          );
      }
    };
    return (this.nodes[source.index] = compiled());
  }

  private operator(service: string): Operator {
    const operator = this.services.instance('operator', service);
    if (!operator) throw new UnavailableError(`The service ${service} is stopped. Start it first.`);
    return operator;
  }

  private leaf(source: EventNode, [not, seq]: PatternNode[]): Omit<Leaf, keyof CompiledNode> {
    const { environment } = this;
    const leading =
      seq?.kind === 'seq' && seq.children.slice(0, seq.children.indexOf(not!) + 1).every(({ kind }) => kind === 'not');
    const keptForEveryKey = source.by === '*' && leading;
    const extras = Object.entries(source.extras).map(([attribute, value]) => {
      const { service = '' } = this.services.vocabulary.eventAttributes.find(({ name }) => name === attribute)!;
      const test = refusing(
        () => this.operator(service).condition!(attribute, value as string),
        source.element,
        attribute,
      );
      return { attribute, test };
    });
    const correlation = source.correlation && compileCondition(source.correlation, environment);
    // An event that fails them is still a row of its run.
    const late = source.place ? extras.splice(0) : [];
    const passesLate = (event: TocsinEvent): boolean =>
      late.every(({ attribute, test }) => {
        try {
          return test(event);
        } catch (error) {
          if (!(error instanceof InputError)) throw error;
          environment.onGiveUp?.({ kind: 'field', path: [attribute] }, error.message);
          return false;
        }
      });
    return {
      correlation: late.length
        ? (event, places) => (correlation?.(event, places) ?? true) && passesLate(event as TocsinEvent)
        : correlation,
      alone: (ALONE[source.index] ??= [source.index]),
      keptForEveryKey,
      keptFor: keptForEveryKey ? seq.within : 0,
      keyOf: source.by === '*' ? undefined : compileKey(source.by, environment),
      extras: extras.length ? extras : NO_EXTRAS,
    };
  }

  private place({ index, source, correlation: test }: CompiledEvent): PlaceSetup {
    const { environment } = this;
    const { correlation: condition, place: settings = {}, element, topic, extras } = source;
    return {
      node: index,
      label: element.attributes.as ?? `${topic} (${source.id})`,
      ...{ settings, condition, test },
      whyNot: (event, places) =>
        condition && !compileCondition(condition, environment)(event, places)
          ? whyNot(condition, { environment, event, places })
          : `its ${listWords(Object.keys(extras))} is not true of the body`,
    };
  }

  private rule(source: OperatorNode, children: CompiledNode[], isRoot: boolean): Rule {
    const { service, tag, settings, element } = source;
    const aggregates = aggregatesOver(source, this.subscription);
    const { environment, subscription } = this;
    const written = (attribute: string): Expression | undefined => settings[attribute] as Expression | undefined;
    const make = (): Rule =>
      this.operator(service).rule!(tag, {
        settings,
        childDelays: children.map((child) => child.longestDelay),
        places: children.flatMap((child) => (child.kind === 'event' && child.source.place ? this.place(child) : [])),
        aliases: subscription.aliases,
        aggregates,
        sampling: samplingOf(source, aggregates),
        zone: subscription.zone ?? 'UTC',
        keyed: subscription.keyed,
        reportsCleared:
          isRoot &&
          (subscription.ends || subscription.notify.some(({ cleared, sends }) => cleared || sends.length > 0)),
        condition: (attribute) => written(attribute) && compileCondition(written(attribute)!, environment),
        expression: (attribute) => written(attribute) && compileExpression(written(attribute)!, environment),
        truth(attribute) {
          const evaluate =
            written(attribute) && compileExpression(written(attribute)!, { ...environment, unknowns: true });
          return evaluate && ((occurrence) => asTruth(evaluate(lastEventOf(occurrence), readsOf(occurrence))));
        },
        keys(attribute) {
          const list = settings[attribute] as string[] | (Expression & { kind: 'call' }) | undefined;
          if (!list || Array.isArray(list)) return list;
          return environment.tables?.keysOf?.(toText(compileExpression(list.args[0]!)(undefined))) ?? [];
        },
        compile: (expression) => compileExpression(expression, environment),
        whyNot: (attribute, occurrence) =>
          whyNot(written(attribute)!, { environment, event: lastEventOf(occurrence), places: readsOf(occurrence) }),
      });
    return refusing(make, element);
  }
}

/** Throws a {@link RefusedNode}, or an `UnavailableError` if an operator is stopped. */
export function compilePattern(
  subscription: Subscription,
  services: EngineServices,
  shared: Environment,
): CompiledPattern {
  const compiler = new PatternCompiler(subscription, services, shared);
  const root = compiler.compile(subscription.pattern);
  const { nodes, environment } = compiler;
  const operators = nodes.filter((node) => node instanceof RunnableOperator);
  const isLeaf = (node: CompiledNode): node is Leaf => node.kind === 'event';
  return {
    root,
    nodes,
    environment,
    operators,
    leaves: nodes.filter(isLeaf),
    primed: operators.flatMap(({ rule, children }) => (rule.readsRetained ? children.filter(isLeaf) : [])),
  };
}

/** A subscription that has been checked and compiled. */
export interface Prepared {
  readonly subscription: Subscription;
  readonly pattern: CompiledPattern;
  readonly document: Document;
}
