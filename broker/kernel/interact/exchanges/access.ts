import { disposable, type Disposable, type Interaction, type ServiceRegistry } from '../../../../sdk/internal.ts';
import type { Counters, Scope } from '../../services/scope.ts';
import { OpenDialogue } from './dialogue.ts';
import type { Exchanges } from './registry.ts';

/** The interaction manager as one service sees it. What the service registers or opens goes with its scope. */
export function interactionFor(
  { exchanges, services, counters }: { exchanges: Exchanges; services: ServiceRegistry; counters: Counters },
  service: string,
  scope: Scope,
): Interaction {
  const refusals = counters.counter('refused_messages', 'Messages of an exchange that were refused');
  return {
    offered: () => exchanges.offered(),
    register(exchange) {
      let isRegistered = true;
      // What an earlier start left running must not fail the present one.
      const fail = (error: unknown): void => void (isRegistered && services.fail(service, error));
      const registration = exchanges.register({ service, fail }, exchange as never);
      const owned: Disposable = disposable(() => {
        scope.disown(owned);
        registration.dispose();
        isRegistered = false;
      });
      return scope.own(owned);
    },
    whenNeeded(work) {
      const putOff = exchanges.putOff(() => {
        try {
          work();
        } catch (error) {
          services.fail(service, error);
        }
      });
      if (putOff) scope.own(putOff);
      else work();
    },
    open(party) {
      const dialogue: OpenDialogue = new OpenDialogue(party, exchanges, refusals, () => scope.disown(dialogue));
      return scope.own(dialogue);
    },
  };
}
