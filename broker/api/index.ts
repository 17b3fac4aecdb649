export type * from './api.ts';
export * from './calls.ts';
export * from './errors.ts';
export * from './shapes.ts';
export * from './wire.ts';
