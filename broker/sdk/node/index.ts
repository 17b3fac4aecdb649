/** The part of the SDK that needs Node: what every listener shares. */
export * from './address.ts';
export * from './connection.ts';
export * from './gatherer.ts';
export * from './listen.ts';
export * from './transports.ts';
export * from './web-guard.ts';
