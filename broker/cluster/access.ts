import { disposable, type ClusterAccess, type Trunk } from '../../sdk/internal.ts';
import type { Scope } from '../kernel/services/scope.ts';
import type { Member } from './member.ts';
import type { Mirror } from './mirror.ts';
import type { TurnTaking } from './turns.ts';

/** The cluster as one service sees it. On the steward there is no mirror. */
export function clusterAccessFor(
  { member, mirror, turns }: { member: Member; mirror: Mirror | undefined; turns: TurnTaking },
  service: string,
  scope: Scope,
): ClusterAccess {
  const { switchboard } = member;
  const trunks = new Set<Trunk>();
  scope.own(disposable(() => trunks.forEach((trunk) => trunk.close())));
  /** The same trunk, but closed when the service stops. */
  function lend(trunk: Trunk): Trunk {
    const lent: Trunk = {
      send: (message, taken) => trunk.send(message, taken),
      pause: () => trunk.pause(),
      resume: () => trunk.resume(),
      close: () => trunk.close(),
    };
    trunk.onMessage = (message) => lent.onMessage?.(message);
    trunk.onClose = () => (trunks.delete(trunk), lent.onClose?.());
    trunks.add(trunk);
    return lent;
  }
  return {
    isSteward: !mirror,
    onStored: (collection, listener) =>
      mirror && void scope.own(mirror.onStored(`service/${service}/${collection}`, listener)),
    announce: (note) => switchboard.announce(service, note),
    onAnnounced: (listener) => void scope.own(switchboard.onAnnounced(service, listener)),
    callSteward: async (note) => lend(switchboard.open(await member.steward(), service, note)),
    onCalled: (accept) => void scope.own(switchboard.accept(service, (trunk, note) => accept(lend(trunk), note))),
    takeTurns(name) {
      const turn = turns.join(`${service} ${name}`);
      const lent = { ...turn, ...disposable(() => (scope.disown(lent), turn.dispose())) };
      return scope.own(lent);
    },
  };
}
