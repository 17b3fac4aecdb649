import type { Clock } from '../sdk/internal.ts';
import type { Assembler } from './assembler.ts';
import type { Connection } from './connection.ts';
import type { StandingRequests } from './standing-requests.ts';

/** What the two proxies of one client share. */
export interface Parts {
  readonly connection: Connection;
  readonly standings: StandingRequests;
  readonly assembler: Assembler;
  readonly clock: Clock;
  /** For what goes wrong while nobody waits for it. */
  onError(this: void, error: unknown): void;
  /** Something that the console shows has changed. */
  changed(this: void): void;
}

export function randomId(): string {
  return [...crypto.getRandomValues(new Uint32Array(4))].map((part) => part.toString(36).padStart(7, '0')).join('');
}
