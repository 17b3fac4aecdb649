import { disposable, type ClusterAccess, type Data, type Signal, type Trunk } from '../../sdk/internal.ts';
import type { Scope } from '../kernel/services/scope.ts';
import type { Member } from './member.ts';
import type { Mirror } from './mirror.ts';
import type { NatsTrunk } from './nats/trunk.ts';
import { STEWARD, isShard, shardOf, subjectOfShard } from './records.ts';
import type { Wants } from './shipping/wants.ts';

export interface AccessParts {
  member: Member;
  mirror: Mirror;
  wants: Wants;
  /** What services announce to their like in the node's other places. */
  announced: Signal<{ service: string; place: string; note: Data }>;
  isSteward(): boolean;
  isStopping(): boolean;
  whenSteward(work: () => void | Promise<void>): Promise<void>;
}

/**
 * The cluster as one service sees it.
 * @param place The node's id, or a shard's subject.
 */
export function clusterAccessFor(parts: AccessParts, place: string, service: string, scope: Scope): ClusterAccess {
  const { member, mirror, wants, announced } = parts;
  const { switchboard } = member;
  let isStopped = false;
  const trunks = new Set<Trunk>();
  scope.own(disposable(() => ((isStopped = true), trunks.forEach((lent) => lent.close()))));
  /** The same trunk, but closed when the service stops. */
  function lend(trunk: NatsTrunk): Trunk {
    const lent: Trunk = {
      send: (message, taken) => trunk.send(message, taken),
      pause: () => trunk.pause(),
      resume: () => trunk.resume(),
      close: () => (parts.isStopping() ? trunk.cut() : trunk.close()),
    };
    trunk.onMessage = (message) => lent.onMessage?.(message);
    trunk.onClose = (isCut) => (trunks.delete(lent), lent.onClose?.(isCut));
    trunks.add(lent);
    return lent;
  }
  const purposeAt = (where: string): string => (isShard(where) ? `${service} ${where}` : service);
  const call = async (subject: string, note: Data): Promise<Trunk> =>
    lend(switchboard.open(await member.lineTo(subject), purposeAt(subject), note));
  return {
    get isSteward() {
      return !isShard(place) && parts.isSteward();
    },
    isShard: isShard(place),
    whenSteward: async (work) =>
      isShard(place) ? undefined : parts.whenSteward(() => (isStopped ? undefined : work())),
    onStored: (collection, listener) => void scope.own(mirror.onStored(`service/${service}/${collection}`, listener)),
    announce(note) {
      switchboard.announce(service, note);
      announced.emit({ service, place, note });
    },
    onAnnounced(listener) {
      scope.own(switchboard.onAnnounced(service, listener));
      scope.own(announced.listen((said) => said.service === service && said.place !== place && listener(said.note)));
    },
    callSteward: (note) => call(STEWARD, note),
    callShard: (name, note) => call(subjectOfShard(shardOf(name)), note),
    onCalled: (accept) =>
      void scope.own(switchboard.accept(purposeAt(place), (trunk, note) => accept(lend(trunk), note))),
    takeTurns(own, topic = '#') {
      const name = `${service} ${own}`;
      const taking = wants.add(place, topic, name);
      const lent: ReturnType<ClusterAccess['takeTurns']> = {
        ...disposable(() => (scope.disown(lent), taking.dispose())),
        isMine({ sequence }) {
          const takers = wants.turns?.[name];
          return !takers || takers[sequence % takers.length] === place;
        },
      };
      return scope.own(lent);
    },
  };
}
