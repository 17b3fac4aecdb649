import {
  asTruth,
  checkSubscription,
  compileExpression,
  locateProblem,
  printExpression,
  type CheckOptions,
  type Compile,
  type Detector,
  type EngineServices,
  type Environment,
  type Evaluate,
  type Expression,
  type Machine,
  type Problem,
  type Subscription,
  type Test,
} from '../contracts/index.ts';
import { RefusedNode, compilePattern, type CompiledPattern, type Prepared } from './compile.ts';
import { fingerprint, settingOf, shapeOf } from './fingerprint.ts';
import { findMistakes } from './mistakes.ts';
import { placementFault } from './placement.ts';
import { findWarnings } from './warnings.ts';
import { WeakCache } from './weak-cache.ts';

/** Turns text into runnable subscriptions. Equal conditions and equal patterns are parsed and compiled once. */
export class Repository {
  /** Finds the errors that take more than the engine has, as those in Liquid do. */
  furtherCheck: ((prepared: Prepared) => Problem[]) | undefined;
  private readonly expressions = new WeakCache<Expression>();
  private readonly compiled = new WeakCache<Evaluate>();
  private readonly patterns = new WeakCache<CompiledPattern>();
  private readonly machines = new WeakMap<Detector, WeakCache<Machine>>();
  private readonly shapes = new WeakMap<CompiledPattern, string>();
  private readonly prints = new WeakMap<Subscription, { pattern: string; setting: string }>();
  private readonly serials = new WeakMap<object, number>();
  private lastSerial = 0;

  constructor(
    private readonly services: EngineServices,
    private readonly environment: Environment,
  ) {}

  /** `prepared` is there unless a problem is an error. */
  prepare(text: string, options: CheckOptions = {}): { prepared?: Prepared; problems: Problem[] } {
    const { vocabulary } = this.services;
    const { document, subscription, problems } = checkSubscription(text, vocabulary, {
      ...options,
      parsed: this.expressions,
    });
    if (!document || !subscription) return { problems };
    try {
      const prepared = { subscription, document, pattern: this.pattern(subscription) };
      const fault = placementFault(subscription, prepared.pattern);
      if (fault) throw new RefusedNode(fault, document.root, 'at');
      const mistakes = [...findMistakes(prepared), ...(this.furtherCheck?.(prepared) ?? [])];
      if (mistakes.length) return { problems: [...mistakes, ...problems] };
      return { prepared, problems: [...problems, ...findWarnings(prepared)] };
    } catch (error) {
      if (!(error instanceof RefusedNode)) throw error;
      const { element, attribute, message } = error;
      return { problems: [locateProblem(document, { element, attribute }, message), ...problems] };
    }
  }

  /** Compiles an expression over one event. */
  readonly compile: Compile = (expression) =>
    this.compiled.get(printExpression(expression), () => compileExpression(expression, this.environment));

  condition(condition: Expression): Test {
    const evaluate = this.compile(condition);
    return (event) => asTruth(evaluate(event)) === true;
  }

  /** A pattern is compiled anew when one of its operators has been started anew. */
  pattern(subscription: Subscription): CompiledPattern {
    const operators = subscription.services.map((id) => this.services.instance('operator', id));
    const serials = operators.flatMap((operator) => (operator ? [this.serialOf(operator)] : []));
    if (!this.prints.has(subscription))
      this.prints.set(subscription, { pattern: fingerprint(subscription.pattern), setting: settingOf(subscription) });
    const print = this.prints.get(subscription)!;
    const setting = `${print.setting} ${serials.join()}`;
    return this.patterns.get(`${setting} ${print.pattern}`, () => {
      const pattern = compilePattern(subscription, this.services, this.environment);
      this.shapes.set(pattern, `${setting} ${shapeOf(subscription)}`);
      return pattern;
    });
  }

  /**
   * Patterns of one shape share a machine. Many patterns are mostly a few rules, each written for many things, and a
   * machine for each would seldom be in the processor's cache.
   */
  machine(detector: Detector, pattern: CompiledPattern): Machine {
    const known = this.machines.get(detector) ?? new WeakCache<Machine>();
    this.machines.set(detector, known);
    return known.get(this.shapes.get(pattern)!, () => detector.compile(pattern));
  }

  private serialOf(instance: object): number {
    if (!this.serials.has(instance)) this.serials.set(instance, ++this.lastSerial);
    return this.serials.get(instance)!;
  }
}
