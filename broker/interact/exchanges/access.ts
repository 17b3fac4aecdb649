import type { Core } from '../../core.ts';
import { disposable, type Disposable, type Interaction } from '../../sdk/index.ts';
import type { Scope } from '../../services/scope.ts';
import { OpenDialogue } from './dialogue.ts';

/** The interaction manager as one service sees it. What the service registers or opens goes with its scope. */
export function interactionFor({ exchanges, services, counters }: Core, service: string, scope: Scope): Interaction {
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
