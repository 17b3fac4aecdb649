export * from './analysis-calls.ts';
export type * from './api.ts';
export type { CallSpec, HttpRoute } from './call-spec.ts';
export * from './calls.ts';
export * from './desktop-notice.ts';
export * from './errors.ts';
export * from './notification-calls.ts';
export * from './shapes.ts';
export * from './wire.ts';
