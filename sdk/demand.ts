import type { Disposable } from '../engine/contracts/disposable.ts';
import { allOf, conjunctsOf, partsOf, readsTables, type Expression } from '../engine/contracts/index.ts';
import type { Session } from './session.ts';

/** Someone in this broker cares about these events. It is the same object from when it comes until it goes. */
export interface Want {
  /** A topic filter. */
  readonly topic: string;
  readonly condition?: Expression | undefined;
  /** For a subscription this can change while the want lasts, and the want then goes and comes again. */
  readonly durable: boolean;
  /** The session that subscribed, if one did. */
  readonly session?: Session | undefined;
  /** The id of the stored subscription that reads them, if one does. */
  readonly subscription?: string | undefined;
}

/** What anyone in this broker wants: subscriptions, the receivers of every protocol, kept history, and links. */
export interface Demand {
  current(): Want[];
  /** Tells of each later change as it happens, which may be in the middle of an event. The listener must not throw. */
  follow(listener: (want: Want, change: 'added' | 'removed') => void): Disposable;
}

/**
 * The part of a condition that can be tested before an event reaches this broker, which has the lookup tables and may
 * give the event its id, source and time. It is true of every event that the whole is true of.
 */
export function portableCondition(condition: Expression | undefined): Expression | undefined {
  const isGivenHere = (part: Expression): boolean =>
    part.kind === 'property' && ['id', 'source', 'time'].includes(part.name);
  const isPortable = (test: Expression): boolean => !readsTables(test) && !partsOf(test).some(isGivenHere);
  return condition && allOf(conjunctsOf(condition).filter(isPortable));
}
