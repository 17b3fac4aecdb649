import type { Aggregate, Data, Evaluate, Expression, Settings, Test } from '../language/index.ts';
import type { TocsinEvent } from './event.ts';
import type { Moment, Occurrence, Place } from './occurrence.ts';
import type { Samples, Sampling } from './samples.ts';

/**
 * All that one node remembers for one key. Every kind of node has this same shape, which is what lets a snapshot,
 * the live tree and the caps treat a stranger's operator like a built-in one.
 */
export interface NodeState {
  /** For each child, the occurrences that wait, oldest first. Under a `<not>` they are the forbidding events. */
  waiting: Occurrence[][];
  /** Matches of a `<seq>` that its last `<not>` may still cancel, or an operator's newest events. Oldest first. */
  held?: Occurrence[];
  /** The values of a window. */
  samples?: Samples;
  /** When the node next wants to be called; Infinity for never. */
  deadline: number;
  /** Anything else, as plain data. A node with no memory, no deadline and nothing waiting is forgotten. */
  memory?: Data;
}

/** What an operator sees and can do while it handles one occurrence or one deadline. */
export interface OperatorStep extends Moment {
  /** To be changed in place. */
  readonly state: NodeState;
  /**
   * Makes the node occur now, with the events of `parts`. Aggregates read `context` if it is given.
   * False if the node's guard refused, in which case nothing should be used up.
   */
  occur(parts: readonly Occurrence[], context?: readonly Occurrence[]): boolean;
  /** Says that the alert which the node raised has ended. */
  clear(parts: readonly Occurrence[], context?: readonly Occurrence[]): void;
  /** Counts work. False once the cap for this step is reached, which shows on the subscription. */
  spend(work: number): boolean;
  /** Shows on the subscription that an occurrence was skipped, since this `condition` attribute is unknown of it. */
  skipped(attribute: string, occurrence: Occurrence): void;
  /** Says what became of an occurrence. Present only when someone asks why, so call it as `explain?.(...)`.
   * Words that are costly to find can be given as a function, which is called only for the event in question. */
  readonly explain?: (occurrence: Occurrence, what: string | (() => string)) => void;
}

/** One node's behaviour. Every method is synchronous and deterministic, and keeps nothing outside `step.state`. */
export interface Rule {
  /** The most time from the beginning of one of its occurrences to its end. Infinity if there is no bound. */
  readonly longestDelay: number;
  /** The least such time, if it is more than its children's. It lets a check see that a parent's `within` is too short. */
  readonly shortestDelay?: number;
  /** Set when occurrences can pile up without end, as advice on how to prevent it. */
  readonly waitsForEver?: string;
  /** False for a node that never calls {@link OperatorStep.clear}, so that `cleared="true"` on it can be refused. */
  readonly clears?: boolean;
  /** Its result depends on all that waits, so only the caps of the whole subscription bound its lists. */
  readonly keepsAll?: boolean;
  /** It follows a value, and so begins with the retained values of its `<event>` children's topics. */
  readonly readsRetained?: boolean;
  /**
   * Set if a key's first occurrences only wait, each for `lasts`, until there are more than `most`. With `isDue`, the node
   * may occur when one's time is up, and with `replaces` each takes the place of the last. A detector can then put off
   * calling the rule, and call it later with their own times.
   */
  readonly opening?: {
    readonly most: number;
    readonly lasts: number;
    readonly isDue: boolean;
    readonly replaces?: boolean;
  };
  /** The keys for which {@link start} is called when the subscription starts; null is the key of no `by`. */
  readonly startKeys?: readonly (string | null)[];
  /** The child at this position has occurred. `isLast` is false if more come in this step, as when two children take one event. */
  accept(step: OperatorStep, occurrence: Occurrence, child: number, isLast: boolean): void;
  /** `state.deadline` has come, and was reset to Infinity. */
  deadline?(step: OperatorStep): void;
  start?(state: NodeState, now: number): void;
  /** Called for every key that it holds, whenever {@link startKeys} may have changed. True if it changed the state. */
  review?(state: NodeState, now: number, isStartKey: boolean): boolean;
  /**
   * Nothing was heard until now. `downtime` is for how long the broker was down or asleep. It is absent after a pause,
   * in which events did come, unseen.
   */
  resume?(state: NodeState, now: number, downtime?: number): void;
  /** Brings a state that an earlier version saved up to date. It is called for every state that is loaded. */
  migrate?(state: NodeState): void;
  /** For a tag that `ends`: whether a node with this memory has raised an alarm that is not over. That outlives an edit. */
  isRaised?(memory: Data | undefined): boolean;
  /** What the node is waiting for, in a few words, for the live tree. */
  describe?(state: NodeState): string;
}

/** A child of a tag whose children are `places`. */
export interface PlaceSetup {
  /** The index of its `<event>` node, and its topic or alias. */
  readonly node: number;
  readonly label: string;
  readonly settings: Settings;
  readonly condition: Expression | undefined;
  /** That condition, with those that operators bring as attributes. */
  readonly test: Test | undefined;
  whyNot(event: TocsinEvent, places: readonly Place[]): string;
}

export interface RuleSetup {
  /** The tag's attributes, read as their declared types. A duration is in milliseconds. */
  readonly settings: Settings;
  /** Each child's longest delay. */
  readonly childDelays: readonly number[];
  readonly places: readonly PlaceSetup[];
  /** The indexes of the `<event>` nodes that each alias stands for. */
  readonly aliases: ReadonlyMap<string, readonly number[]>;
  /** Those anywhere in the subscription that can read this node's events, and what they read of each. */
  readonly aggregates: readonly Aggregate[];
  readonly sampling: Sampling;
  /** The subscription's, or UTC. */
  readonly zone: string;
  /** Whether the subscription has `by`. */
  readonly keyed: boolean;
  /** Whether anyone hears of {@link OperatorStep.clear}. If not, an ended alert need not be remembered. */
  readonly reportsCleared: boolean;
  /** The compiled form of an attribute of type `condition`, or of type `expression`, if it is present. */
  condition(attribute: string): Test | undefined;
  expression(attribute: string): Evaluate | undefined;
  /** A `condition` attribute with three values. It is null where it rests on a missing value, or orders unlike types. */
  truth(attribute: string): ((occurrence: Occurrence) => boolean | null) | undefined;
  /** The keys that a `key-list` attribute lists now. */
  keys(attribute: string): readonly string[] | undefined;
  /** Compiles a part of such an attribute, with the subscription's aliases and the lookup tables. */
  compile(expression: Expression): Evaluate;
  /** Why a `condition` attribute is not true of an occurrence, with the values. For use in `explain`. */
  whyNot(attribute: string, occurrence: Occurrence): string;
}

/** Brings pattern tags, or attributes of `<event>`. Either method may throw an `InputError` to refuse a subscription. */
export interface Operator {
  rule?(tag: string, setup: RuleSetup): Rule;
  /** The test throws an `InputError` where it cannot tell. It then counts as false, and shows on the subscription. */
  condition?(attribute: string, value: string): (event: TocsinEvent) => boolean;
}
