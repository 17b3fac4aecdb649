import type { Outbox } from './outbox.ts';
import type { OutboxParts } from './parts.ts';
import type { People } from '../people/people.ts';

/** All that reaches people: who they are, what they chose, and the outbox. */
export interface Alerting extends OutboxParts {
  readonly people: People;
  readonly outbox: Outbox;
}
