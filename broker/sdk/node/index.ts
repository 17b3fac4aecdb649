/** The part of the SDK that needs Node: what listeners share, and an HTTP client. */
export * from './address.ts';
export * from './connection.ts';
export * from './gatherer.ts';
export * from './http-client.ts';
export * from './listen.ts';
export * from './transports.ts';
export * from './web-guard.ts';
