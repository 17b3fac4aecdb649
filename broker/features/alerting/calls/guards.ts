import type { Guards } from '../../../kernel/control/gate.ts';
import { refuseUnlessOwnMute } from './mute-rights.ts';
import type { CallParts } from './parts.ts';
import { Reserved } from './reserved.ts';

export function alertingGuards(parts: CallParts): Guards {
  /** Whoever may read every topic passes without a look at the store. */
  const unlessReserved =
    (vet: (reserved: Reserved, named: never, input: Record<string, unknown>) => void): Guards[string] =>
    (named, caller, input) =>
      caller.rights.readsAll
        ? undefined
        : Reserved.find(parts, caller, input.business as string | undefined).then((reserved) =>
            vet(reserved, named, input),
          );
  return {
    table: unlessReserved((reserved, name) => reserved.vetTable(name)),
    group: unlessReserved((reserved, name) => reserved.vetGroup(name)),
    rota: unlessReserved((reserved, name) => reserved.vetRota(name)),
    offer: unlessReserved((reserved, number) => reserved.vetOffer(number)),
    template: unlessReserved((reserved, name) => reserved.vetTemplate(name)),
    recipient: unlessReserved((reserved, id, input) => reserved.vetRecipient({ ...input, id })),
    mute: (id, caller, { business }) => refuseUnlessOwnMute(parts, caller, id, business as string | undefined),
  };
}
