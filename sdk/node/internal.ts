/** `tocsin/sdk/internal/node`: what the built-in listeners, channels and collectors share. It may change in any release. */
export * from './address.ts';
export * from './authority.ts';
export * from './chat-answers.ts';
export { Connection, type Peer, type Transport } from './connection.ts';
export * from './cron.ts';
export * from './digest.ts';
export * from './files.ts';
export * from './forwarded.ts';
export * from './growing-buffer.ts';
export * from './http-client.ts';
export * from './listen.ts';
export * from './mailer.ts';
export * from './phone.ts';
export * from './tls.ts';
export * from './transports.ts';
export type { Sorter } from './tunnel.ts';
export * from './view.ts';
export * from './web-guard.ts';
