import type { Eraser } from './eraser.ts';
import type { Outbox } from './outbox.ts';
import type { OutboxParts } from './parts.ts';
import type { People } from '../people/people.ts';

/** All that reaches people: who they are and what they chose, with one desk's alarms and outbox. */
export interface Alerting extends OutboxParts {
  readonly people: People;
  readonly outbox: Outbox;
  readonly eraser: Eraser;
}
