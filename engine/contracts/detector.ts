import type { CombiningNode, Context, EventNode, NotNode, OperatorNode, OrNode, Test } from '../language/index.ts';
import type { TocsinEvent } from './event.ts';
import type { Arrival, Moment, Occurrence, Place } from './occurrence.ts';
import type { NodeState, Rule } from './operator.ts';
import type { AutomatonInfo } from './shapes.ts';

interface Compiled<Source extends { kind: string }> {
  readonly kind: Source['kind'];
  readonly source: Source;
  /** Children come before parents, left to right. */
  readonly index: number;
  /** The parent's index, or -1 at the root; and which of its children this is. */
  readonly parent: number;
  readonly position: number;
  readonly children: readonly CompiledNode[];
  /** The most time from the beginning of one of its occurrences to its end. */
  readonly longestDelay: number;
}

export interface CompiledEvent extends Compiled<EventNode> {
  /** Tested for each candidate, on this event and the places of the children before it. */
  readonly correlation?: Test;
  /**
   * It has `by="*"` in a `<not>` that is first, so it can forbid keys that do not exist yet. Its events never reach
   * {@link Machine.accept}: ask {@link Step.forEveryKey} for them.
   */
  readonly keptForEveryKey: boolean;
}

export interface CompiledCombining extends Compiled<CombiningNode> {
  readonly within: number;
  readonly context: Context;
  readonly guard?: Test;
}

export interface CompiledOr extends Compiled<OrNode> {
  readonly guard?: Test;
}

export type CompiledNot = Compiled<NotNode>;

/** An operator's node, ready to run: its guard, its cap and its reasons are seen to. Its methods return what occurred,
 * which the machine then passes to {@link Step.occurred} and to the parent. */
export interface CompiledOperator extends Compiled<OperatorNode> {
  /** `arrived` has, for each child, the occurrences that came in this step. */
  accept(state: NodeState, step: Step, arrived: readonly (readonly Occurrence[] | undefined)[]): Occurrence[];
  /** The same for one event, which has reached these of its children. All its children must be `<event>` nodes. */
  acceptEvent(state: NodeState, step: Step, arrival: Arrival, nodes: readonly number[]): Occurrence[];
  pass(state: NodeState, step: Step): Occurrence[];
  readonly opening: Rule['opening'];
}

export type CompiledNode = CompiledEvent | CompiledCombining | CompiledOr | CompiledNot | CompiledOperator;

/** A pattern with its conditions compiled. Subscriptions with equal patterns share one. */
export interface Pattern {
  readonly root: CompiledNode;
  /** By index. */
  readonly nodes: readonly CompiledNode[];
}

/** What became of an occurrence, or of a candidate, at a node. The engine puts it into words. */
export type Reason =
  | { kind: 'occurred' }
  | { kind: 'waits'; child: number }
  /** It cannot complete or follow anything, because nothing that fits waits for this child. */
  | { kind: 'lacks'; child: number }
  | { kind: 'too-long' }
  | { kind: 'guard' }
  | { kind: 'correlation'; node: CompiledEvent; event: TocsinEvent; places: readonly Place[] }
  | { kind: 'forbidden'; by: Occurrence }
  | { kind: 'used-up'; by?: Occurrence }
  | { kind: 'expired'; child: number }
  /** Under `recent`, a newer one took its place. */
  | { kind: 'hidden'; by: Occurrence }
  | { kind: 'held'; until: number }
  | { kind: 'capped'; cap: 'waiting' | 'work' }
  | { kind: 'said'; what: string | (() => string) };

/** The engine's side of one call to a machine. */
export interface Step extends Moment {
  /** How many occurrences may wait in one list. Past it, drop the oldest and tell {@link dropped}. */
  readonly maxWaiting: number;
  /** Present only when someone asks why, so call it as `trace?.(...)`. */
  readonly trace?: (node: CompiledNode, occurrence: Occurrence, reason: Reason) => void;
  /** Begins the next step at the same time. Call it before each deadline that passes. */
  next(): void;
  /** Tells that a match is now held. Keys with equal deadlines pass in the order of these calls, never by tidying. */
  deadlineSet(): void;
  /** Counts work, such as candidates tried. False once the cap for this step is reached: stop searching then. */
  spend(work: number): boolean;
  dropped(node: CompiledNode, occurrence: Occurrence): void;
  /** Tells of each occurrence of each node but `<event>` and `<not>`. One of the root is a match. */
  occurred(node: CompiledNode, occurrence: Occurrence): void;
  /** Tells of an operator's ended alert. */
  cleared(node: CompiledNode, occurrence: Occurrence): void;
  /** Tells that a condition of an operator was unknown of an occurrence. */
  skipped(node: CompiledOperator, attribute: string, occurrence: Occurrence): void;
  /** The recent events of a node that is {@link CompiledEvent.keptForEveryKey}, oldest first. */
  forEveryKey(node: CompiledEvent): readonly Occurrence[];
}

/** A key's state in the form that all detectors share: by node index, with a gap where a node holds nothing. */
export type KeyState = (NodeState | undefined)[];

/**
 * How a pattern begins, where its first events do nothing but wait. The engine then keeps those on a tape, in a fraction of
 * the room, and plays them to the machine only if more happens under their key. For most keys nothing does.
 */
export interface Opening {
  /** The `<event>` node whose events wait, and for how long each does. */
  readonly node: number;
  readonly lasts: number;
  /**
   * So many may wait under one key, and the machine gets the next. Infinity says that the node is the first child of the
   * root, and that its events only join that child's list, whatever the key holds. Patterns can then share one tape.
   */
  readonly most: number;
  /** Something occurs when the time of one is up. Otherwise it is just dropped. */
  readonly isDue: boolean;
  /** Each takes the place of the one before it, and its time begins anew. */
  readonly replaces?: boolean;
  /** The nodes whose events do nothing to a key that holds nothing. */
  readonly followers: readonly number[];
  /** Those of them whose events drop all that waits. */
  readonly enders: readonly number[];
}

/**
 * Runs one pattern, whose root is not an `<event>`. The engine owns keys, the clock and the queue of deadlines, and
 * calls the machine with the `State` of one key at a time.
 */
export interface Machine<State = unknown> {
  readonly opening?: Opening | undefined;
  /** With no argument, the state of a new key. The machine may keep and change what it is given. */
  load(saved?: KeyState): State;
  /** The result may share objects with the state, and is good until the next call that is given that state. */
  save(state: State): KeyState;
  /** An event has passed the conditions of the `<event>` nodes with these indexes, which are in rising order. */
  accept(state: State, step: Step, arrival: Arrival, nodes: readonly number[]): void;
  /** Passes the deadlines that are due at `step.now`, in order of node index. */
  pass(state: State, step: Step): void;
  /** Infinity if there is none. */
  nextDeadline(state: State): number;
  /** How many occurrences it holds. */
  size(state: State): number;
  /** An idle key is forgotten. */
  isIdle(state: State): boolean;
}

export interface Detector {
  /** The machine also runs the patterns that differ from this only in the topics and conditions of `<event>` nodes. */
  compile(pattern: Pattern): Machine;
  /** How a compiled pattern runs, as text for people. */
  describe?(pattern: Pattern): string;
  /** The same as states and transitions, the innermost automaton first. The console draws them. */
  draw?(pattern: Pattern): AutomatonInfo[];
}

/** Whether each of its occurrences is one event, and so begins and ends in one step. */
export function isInstant(node: CompiledNode): boolean {
  return node.kind === 'event' || (node.kind === 'or' && node.children.every(isInstant));
}

export function emptyNodeState({ children }: CompiledNode): NodeState {
  return {
    waiting: children.map(() => []),
    held: undefined,
    samples: undefined,
    deadline: Infinity,
    memory: undefined,
  };
}

/** About so many of a window's rows take the room of one occurrence, in memory and on disk. */
const ROWS_TO_AN_OCCURRENCE = 16;

export function sizeOf({ waiting, held, samples }: NodeState): number {
  let size = (held?.length ?? 0) + (samples ? Math.ceil(samples.length / ROWS_TO_AN_OCCURRENCE) : 0);
  for (const list of waiting) size += list.length;
  return size;
}

export function holdsNothing(state: NodeState): boolean {
  return state.deadline === Infinity && state.memory === undefined && sizeOf(state) === 0;
}

/** Adds to a list of waiting occurrences, and keeps it within the cap. */
export function addWaiting(list: Occurrence[], occurrence: Occurrence, node: CompiledNode, step: Step): void {
  list.push(occurrence);
  while (list.length > step.maxWaiting) step.dropped(node, list.shift()!);
}
