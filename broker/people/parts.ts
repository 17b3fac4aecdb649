import type { Outbox } from '../notify/outbox/outbox.ts';
import type { OutboxParts } from '../notify/outbox/parts.ts';
import type { People } from './people.ts';

/** All that reaches people: who they are, what they chose, and the outbox. */
export interface Reach extends OutboxParts {
  readonly people: People;
  readonly outbox: Outbox;
}
