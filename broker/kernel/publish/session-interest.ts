import type { Expression, Interest, Session, TocsinEvent } from '../../../sdk/internal.ts';

/**
 * A session's interest, which gets only what its user may read at that moment. It is a class and no closure because, among
 * thousands of interests, each further object on an event's way is a miss in the processor's cache.
 */
export class SessionInterest implements Interest {
  readonly topic: string;
  readonly condition: Expression | undefined;
  readonly durable: boolean | undefined;

  constructor(
    private readonly interest: Interest,
    readonly session: Session,
  ) {
    ({ topic: this.topic, condition: this.condition, durable: this.durable } = interest);
  }

  receive(event: TocsinEvent): void {
    if (this.session.isFor(event)) this.interest.receive(event);
  }
}
