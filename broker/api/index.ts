export type * from './analysis-calls.ts';
export type * from './api.ts';
export type { CallSpec, HttpRoute } from './call-spec.ts';
// By name, and the files of calls only for their types, so that scripts/bundle-cli.js can put off building them.
export { CALLS, STREAMS } from './calls.ts';
export type * from './calls.ts';
export type * from './cluster-calls.ts';
export * from './desktop-notice.ts';
export * from './errors.ts';
export type * from './event-calls.ts';
export type * from './link-calls.ts';
export type * from './notification-calls.ts';
export * from './people-shapes.ts';
export * from './proxy-calls.ts';
export type * from './service-calls.ts';
export * from './shapes.ts';
export * from './sign-in.ts';
export * from './values.ts';
export * from './wire.ts';
