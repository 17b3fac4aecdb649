/** What the parts of a session need of the session and of its client, which in turn hold those parts. */
import type { Session } from '../../../../sdk/internal.ts';
import type { Hub } from '../hub.ts';
import type { Recipient } from '../sender.ts';
import type { Refusal, Step } from '../wire/codes.ts';
import type { SessionStore } from './session-store.ts';

export interface SessionClient extends Recipient {
  /** How many deliveries it may have unacknowledged. */
  readonly quota: number;
  step(step: Step, id: number, saved?: Promise<void>): void;
  close(why?: Refusal): void;
}

export interface SessionContext {
  readonly hub: Hub;
  readonly clientId: string;
  readonly broker: Session;
  /** Only a persistent session has one. */
  readonly store: SessionStore | undefined;
}
