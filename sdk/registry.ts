import type { EngineServices } from '../engine/contracts/index.ts';
import type { ServiceKind } from './api/index.ts';
import type { Instances, Manifest } from './service.ts';

export interface Running<Kind extends ServiceKind> {
  readonly id: string;
  readonly manifest: Manifest;
  readonly instance: Instances[Kind];
}

/** The meta-services of every kind, as the managers see them. */
export interface ServiceRegistry extends EngineServices<Instances> {
  running<Kind extends ServiceKind>(kind: Kind): readonly Running<Kind>[];
}
