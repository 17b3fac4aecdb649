import { quote, topicFault, type Disposable, type Principal } from '../../../../sdk/internal.ts';
import type { Hub } from '../hub.ts';
import { toEvent } from '../mapping.ts';
import { Reason, Refusal, toRefusal } from '../wire/codes.ts';
import type { Message } from '../wire/read.ts';
import { loadSessions } from './session-store.ts';
import { MqttSession, sourceOf } from './session.ts';

export interface Claim {
  clientId: string;
  principal: Principal;
  cleanStart: boolean;
  /** Seconds. */
  expiry: number;
  will: Message | undefined;
}

/** A client has connected elsewhere in the cluster. */
type Arrival = { clientId: string; user: string; time: number; isInShard: boolean };

/**
 * Another user never gets what a session holds, but may clear one that is not in use: a device's first account must be
 * able to replace its anonymous session, and an admin to free an id.
 */
function mayClear({ principal, cleanStart }: Claim, session: MqttSession): boolean {
  return !session.client && (session.principal.name === 'anonymous' || (principal.role === 'admin' && cleanStart));
}

const takenOver = (): Refusal => new Refusal(Reason.takenOver, 'Another connection has taken this client id.');

/** Every session, by client id. */
export class Sessions implements Disposable {
  isStopped = false;
  private readonly sessions = new Map<string, MqttSession>();
  private persistent = 0;
  private starting: Disposable | undefined;

  constructor(private readonly hub: Hub) {}

  async restore(): Promise<void> {
    const { storage, cluster } = this.hub.context.broker;
    cluster?.onAnnounced((note) => this.yieldTo(note as Arrival));
    if (cluster?.isShard === false) return;
    const sessions = await loadSessions(storage);
    await this.hub.shares.restore([...sessions.values()].flatMap(({ filters }) => filters));
    for (const [clientId, stored] of sessions) {
      this.open(clientId, stored.record.principal, stored.record.persistent).restore(stored);
    }
  }

  /** Lets restored sessions expire and their wills go out, a moment later, when the other protocols can hear them. */
  startTimers(): void {
    if (!this.sessions.size) return;
    this.starting = this.hub.context.clock.after(1000, () => {
      for (const session of this.sessions.values()) if (!session.client) session.settle();
    });
  }

  /** Gives a client its session, new or resumed. If it is refused, whoever has the id now is left alone. */
  claim(claim: Claim): { session: MqttSession; present: boolean } {
    const { clientId, principal, cleanStart, expiry, will } = claim;
    const { maxSessions } = this.hub.context.settings;
    const holder = this.sessions.get(clientId);
    const isOwn = holder?.principal.name === principal.name;
    if (holder && !isOwn && !mayClear(claim, holder)) {
      throw new Refusal(
        Reason.badClientId,
        `The client id ${quote(clientId)} belongs to another user. Choose another.`,
      );
    }
    if (expiry && !holder?.store && this.persistent >= maxSessions) {
      throw new Refusal(Reason.quotaExceeded, `There are ${maxSessions} persistent sessions, which is the limit.`);
    }
    if (will) this.vet(will, claim);

    // [MQTT-3.1.4-3]
    holder?.client?.close(takenOver());
    const { broker, clock } = this.hub.context;
    const arrival = { clientId, user: principal.name, time: clock.now() };
    broker.cluster?.announce({ ...arrival, isInShard: broker.cluster.isShard } satisfies Arrival);
    const old = this.sessions.get(clientId);
    if (isOwn) old?.returned();
    if (old?.settle()) {
      // [MQTT-3.1.2-4], [MQTT-3.1.2-5]
      if (isOwn && !cleanStart) return { session: old, present: true };
      old.end();
    }
    return { session: this.open(clientId, principal, expiry > 0), present: false };
  }

  endAllOf(user: string): void {
    for (const session of this.sessions.values()) if (session.principal.name === user) session.end();
  }

  forget(session: MqttSession): void {
    this.sessions.delete(session.clientId);
    if (session.store) this.persistent--;
  }

  /** Leaves what is stored as it is. */
  dispose(): void {
    this.isStopped = true;
    this.starting?.dispose();
    for (const session of this.sessions.values()) session.stopTimer();
  }

  /** Sessions that can be resumed are in the shard of their id, so one elsewhere is never the one that this client wants. */
  private yieldTo({ clientId, user, time, isInShard }: Arrival): void {
    // That can only be this very shard, at a node that has lost it and does not know yet.
    if (isInShard && this.hub.context.broker.cluster!.isShard) return;
    const holder = this.sessions.get(clientId);
    // The news may be older than a connection that the client has made here since.
    if (holder?.principal.name !== user || holder.joined > time) return;
    holder.client?.close(takenOver());
    holder.returned();
    this.sessions.get(clientId)?.end();
  }

  private open(clientId: string, principal: Principal, persistent: boolean): MqttSession {
    const session = new MqttSession(this.hub, this, clientId, principal, persistent);
    this.sessions.set(clientId, session);
    if (persistent) this.persistent++;
    return session;
  }

  /** A will that would be refused is refused now, while there is someone to tell. */
  private vet(will: Message, { clientId, principal }: Claim): void {
    const { broker, clock } = this.hub.context;
    const fault = topicFault(will.topic);
    if (fault) throw new Refusal(Reason.badTopic, `The will's topic ${quote(will.topic)} ${fault}.`);
    const trial = broker.openSession({ source: sourceOf(clientId), principal });
    try {
      trial.vet(toEvent(will, clock));
    } catch (error) {
      const { reason, message } = toRefusal(error, Reason.badPayload);
      throw new Refusal(reason, `The will is refused. ${message}`);
    } finally {
      trial.dispose();
    }
  }
}
