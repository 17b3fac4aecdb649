import type { Vocabulary } from '../language/index.ts';
import type { Adapter } from './adapter.ts';
import type { Detector } from './detector.ts';
import type { Signal } from './disposable.ts';
import type { Filter } from './filter.ts';
import type { Operator } from './operator.ts';

/** What a running service of each kind offers, for the kinds that need no broker around them. */
export interface EngineInstances {
  adapter: Adapter;
  filter: Filter;
  operator: Operator;
  detector: Detector;
}

export interface ServiceChange {
  id: string;
  /** `replaced` when it was registered, given a new version, or removed. */
  what: 'state' | 'activated' | 'replaced';
}

/** The meta-services as the engine sees them: by kind, never by name. */
export interface EngineServices<Kinds = EngineInstances> {
  /** Of all that are registered, whether they run or not. */
  readonly ids: readonly string[];
  readonly vocabulary: Vocabulary;
  /** Emitted as soon as a service starts or stops running, or another is put in charge. */
  readonly changed: Signal<ServiceChange>;
  running<Kind extends keyof Kinds>(kind: Kind): readonly { readonly id: string; readonly instance: Kinds[Kind] }[];
  /** The service with that id, or else the one in charge of its kind, if it runs. */
  instance<Kind extends keyof Kinds>(kind: Kind, id?: string): Kinds[Kind] | undefined;
  activeId(kind: keyof Kinds): string | undefined;
  /** Stops a service that threw, and marks it as failed. */
  fail(id: string, error: unknown): void;
}
