/**
 * `tocsin/sdk`: what a plug-in needs. A name here stays from one release to the next. What needs Node is in
 * `./node/index.ts`, and the rest is in `./internal.ts`.
 */
// Defining a service
export { defineService, z, Signal, every } from './internal.ts';
export type {
  BrokerAccess,
  BrokerContext,
  Clock,
  Disposable,
  Factory,
  Loader,
  Manifest,
  ServiceContext,
} from './internal.ts';

// Refusing
export { ForbiddenError, InputError, SendError, TocsinError, messageOf } from './internal.ts';

// Events and values
export { TocsinEvent, asNumber, asTruth, stringifyJson, toText, untyped } from './internal.ts';
export type { Data, Evaluate, EventInit, Match, Test, Value } from './internal.ts';

// Adapters and filters
export { DataContent, Fit, decodeBody, parseXml } from './internal.ts';
export type { Adapter, Compile, ConditionIndex, Filter } from './internal.ts';

// Operators
export { lastEventOf, readsOf } from './internal.ts';
export type { NodeState, Occurrence, Operator, OperatorStep, Place, Rule, RuleSetup, TagSpec } from './internal.ts';

// Detectors
export {
  addWaiting,
  combine,
  emptyNodeState,
  firstEndingAfter,
  haveSameEvents,
  holdsNothing,
  isInstant,
  isUsedUp,
  occurrenceOf,
  passes,
  shareAnEvent,
  sizeOf,
  useUp,
} from './internal.ts';
export type {
  Arrival,
  CompiledCombining,
  CompiledEvent,
  CompiledNode,
  CompiledOr,
  Detector,
  KeyState,
  Machine,
  Pattern,
  Reason,
  Step,
} from './internal.ts';

// The kinds that need a broker
export type { Auth, Channel, Handler, Notifier, Outlet, Protocol, Session } from './internal.ts';
