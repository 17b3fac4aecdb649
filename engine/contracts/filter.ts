import type { Evaluate, Expression } from '../language/index.ts';
import type { TocsinEvent } from './event.ts';

export type Compile = (expression: Expression) => Evaluate;

/** The conditions that are set on one topic filter. The broker has matched the topic before it asks. */
export interface ConditionIndex<Target> {
  /** Adds one condition without rebuilding the rest. A target is in an index once at most. */
  add(condition: Expression, target: Target): void;
  /** Does nothing for a target that is not in it. */
  remove(target: Target): void;
  /** Appends to `found`, once each and in any order, the targets whose conditions are true of the event. */
  match(event: TocsinEvent, found: Target[]): void;
}

export interface Filter {
  /** `compile` is for what a filter does not take apart: a field, or a call of a function. */
  createIndex<Target>(compile: Compile): ConditionIndex<Target>;
}
