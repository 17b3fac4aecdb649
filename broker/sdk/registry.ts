import type { ServiceKind } from '../api/index.ts';
import type { Vocabulary } from '../language/index.ts';
import type { Signal } from './disposable.ts';
import type { Instances, Manifest } from './service.ts';

export interface Running<Kind extends ServiceKind> {
  readonly id: string;
  readonly manifest: Manifest;
  readonly instance: Instances[Kind];
}

export interface ServiceChange {
  id: string;
  /** `replaced` when it was registered, given a new version, or removed. */
  what: 'state' | 'activated' | 'replaced';
}

/** The meta-services as the managers see them: by kind, never by a name of their own knowing. */
export interface ServiceRegistry {
  /** Of all that are registered, whether they run or not. */
  readonly ids: readonly string[];
  readonly vocabulary: Vocabulary;
  /** Emitted as soon as a service starts or stops running, or another is put in charge. */
  readonly changed: Signal<ServiceChange>;
  running<Kind extends ServiceKind>(kind: Kind): readonly Running<Kind>[];
  /** The service with that id, or else the one in charge of its kind, if it runs. */
  instance<Kind extends ServiceKind>(kind: Kind, id?: string): Instances[Kind] | undefined;
  activeId(kind: ServiceKind): string | undefined;
  /** Stops a service that threw, and marks it as failed. */
  fail(id: string, error: unknown): void;
}
