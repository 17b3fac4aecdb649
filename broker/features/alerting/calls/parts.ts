import type { subscriptionCalls } from '../../../kernel/control/subscription-calls.ts';
import type { Kernel } from '../../../kernel/kernel.ts';
import type { Actions } from '../actions/actions.ts';
import type { Alerting } from '../outbox/alerting.ts';

/** What the calls about people and notifications use. */
export interface CallParts extends Pick<
  Kernel,
  'authenticator' | 'subscriptions' | 'pipeline' | 'services' | 'tables' | 'limits' | 'notify' | 'extensions'
> {
  readonly actions: Actions;
  readonly alerting: Alerting;
  readonly subscriptionCalls: ReturnType<typeof subscriptionCalls>;
}
