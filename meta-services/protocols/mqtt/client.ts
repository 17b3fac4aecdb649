import { elapsed, messageOf, type Disposable } from '../../../sdk/internal.ts';
import type { Connection, Peer } from '../../../sdk/node/internal.ts';
import { LARGEST_PACKET, type Hub } from './hub.ts';
import { ReplyQueue, type Reply } from './reply-queue.ts';
import type { SessionClient } from './session/contracts.ts';
import type { MqttSession } from './session/session.ts';
import type { Sessions } from './session/sessions.ts';
import { PUBLISH, PUBREL, Reason, Refusal, toRefusal, tooLarge, type Step, type Version } from './wire/codes.ts';
import { Cursor } from './wire/cursor.ts';
import { Framer, type PacketSink } from './wire/framer.ts';
import { disconnect, refusedConnack, refusedStep } from './wire/replies.ts';
import { writeStep } from './wire/write.ts';

const CONNECT_TIMEOUT = 30_000;
/** With this many replies waiting for the disk, or for the client to read, nothing more is read from it. */
const MAX_OWED_REPLIES = 10_000;

/** What a connection needs of the server that accepted it. */
export interface Server {
  readonly clients: Set<Client>;
  readonly sessions: Sessions;
  handle(client: Client, firstByte: number, cursor: Cursor): void;
  /** For the start of a PUBLISH that is too large, of which `rest` bytes are left out. */
  refuse(client: Client, firstByte: number, cursor: Cursor, rest: number): void;
}

/** One connection: its packets in, its replies out, and its end. What outlasts it is in its {@link MqttSession}. */
export class Client implements Peer, PacketSink, SessionClient {
  version: Version = 4;
  maxPacketBytes = LARGEST_PACKET;
  wantsReasons = true;
  quota = 0;
  maxAliases = 0;
  aliases: Map<string, number> | undefined;
  /** The aliases that it has set for its own publishes. */
  topics: Map<number, string> | undefined;
  isBridge = false;
  /** From CONNACK on. */
  session: MqttSession | undefined;

  private state: 'open' | 'admitting' | 'closed' = 'open';
  private readonly framer: Framer;
  private replies: ReplyQueue | undefined;
  private unread = 0;
  private paused = false;
  private heard = 0;
  private timer: Disposable | undefined;

  constructor(
    readonly hub: Hub,
    readonly server: Server,
    readonly connection: Connection,
  ) {
    this.framer = new Framer(this, hub.maxPacketBytes);
    this.timer = hub.context.clock.after(CONNECT_TIMEOUT, () => this.close());
    server.clients.add(this);
  }

  receive(chunk: Buffer): void {
    this.heard = elapsed(this.hub.context.clock);
    this.guard(() => this.framer.push(chunk));
  }

  packet(firstByte: number, buffer: Buffer, start: number, end: number): void {
    if (this.state === 'open') this.server.handle(this, firstByte, new Cursor(buffer, start, end));
  }

  /** A publish is read past, within bounds, so that its client can be told which one it was, and need not send it for ever. */
  passesOver(firstByte: number, size: number): boolean {
    if (!this.session || firstByte >> 4 !== PUBLISH) return false;
    if (size <= this.hub.context.broker.limits.maxRequestBytes) return true;
    const { message } = tooLarge(size, this.hub.maxPacketBytes);
    this.session.broker.reject({ topic: '', body: new Uint8Array() }, `${message} None of it was read.`);
    return false;
  }

  head(firstByte: number, buffer: Buffer, start: number, end: number, rest: number): void {
    if (this.state === 'open') this.server.refuse(this, firstByte, new Cursor(buffer, start, end), rest);
  }

  drain(): void {
    this.unread = 0;
    this.guard(() => this.session?.sendQueue.wake());
  }

  closed(): void {
    // A client may send its CONNECT and its events and hang up, all before its password has been checked.
    if (this.state !== 'admitting' || !this.framer.hasHeld) this.close();
  }

  /** Holds back the packets behind the CONNECT until `login` is decided: [MQTT-3.1.4-6]. */
  admit<T>(login: Promise<T>, accept: (result: T) => void): void {
    this.state = 'admitting';
    this.framer.hold();
    const decide = (result: () => T): void =>
      this.guard(() => {
        this.state = 'open';
        try {
          accept(result());
        } catch (error) {
          this.hub.counters.refusedConnects.add();
          return this.close(toRefusal(error));
        }
        this.framer.resume();
        if (!this.connection.isOpen) this.close();
      });
    login.then(
      (result) => decide(() => result),
      (error: unknown) =>
        decide(() => {
          throw error;
        }),
    );
  }

  /** [MQTT-3.1.2-22]. One timer a period, and not one a packet. */
  keepAlive(seconds: number): void {
    const { clock } = this.hub.context;
    const check = (): void => {
      // It is not the client's fault if it goes unheard while the disk is awaited.
      if (this.paused && this.replies?.size) this.heard = elapsed(clock);
      const left = this.heard + seconds * 1500 - elapsed(clock);
      if (left > 0) this.timer = clock.after(left, check);
      else this.close(new Refusal(Reason.keepAliveTimeout, `Nothing came for ${seconds * 1.5} seconds.`));
    };
    this.timer?.dispose();
    this.timer = undefined;
    this.heard = elapsed(clock);
    if (seconds) check();
  }

  write(reply: Uint8Array): void {
    if (this.connection.isBusy) this.unread++;
    this.connection.write(reply);
  }

  /** Replies once `saved` is settled, and after every earlier reply. */
  inTurn(saved: Promise<void> | undefined, reply: Reply): void {
    if (saved || this.replies?.size)
      (this.replies ??= new ReplyQueue((replies) => this.guard(replies))).add(saved, reply);
    else reply(undefined);
  }

  /** Sends a step in turn, or its refusal if the disk fails. */
  step(step: Step, id: number, saved?: Promise<void>): void {
    if (saved || this.replies?.size) this.inTurn(saved, (error) => this.stepNow(step, id, error));
    else this.stepNow(step, id, undefined);
  }

  stepNow(step: Step, id: number, error: unknown): void {
    if (!error) {
      if (this.connection.isBusy) this.unread++;
      return writeStep(this.connection, step, id);
    }
    const refusal = toRefusal(error, Reason.badPayload);
    if (step < PUBREL) this.hub.counters.refusedPublishes.add();
    // Only MQTT 5 can say no, and only to a PUBLISH. Otherwise not to acknowledge means to close: 3.1.1 [MQTT-3.3.5-2].
    const canRefuse = this.version === 5 && (step < PUBREL || refusal.reason === Reason.unknownPacketId);
    if (canRefuse) this.write(refusedStep(this, step, id, refusal));
    else this.close(refusal);
  }

  /** Tells it why, if its version has a way to (section 4.13). */
  close(why?: Refusal): void {
    if (this.state === 'closed') return;
    const { session, connection } = this;
    this.state = 'closed';
    this.timer?.dispose();
    this.server.clients.delete(this);
    const farewell = why && (session ? disconnect : refusedConnack)(this, why);
    if (farewell) connection.write(farewell);
    connection.end();
    session?.leave(connection.transport.isCut);
  }

  /** Whatever goes wrong ends this connection and no other. */
  private guard(work: () => void): void {
    if (this.state === 'closed') return;
    try {
      work();
    } catch (error) {
      this.fail(error);
    }
    this.throttle();
  }

  private fail(error: unknown): void {
    const { counters, context } = this.hub;
    if (error instanceof Refusal) {
      counters.badPackets.add();
      return this.close(error);
    }
    context.log.error(`The connection from ${this.connection.transport.address} failed: ${messageOf(error)}`);
    this.close(new Refusal(Reason.unspecified, 'The server failed. Its log has the cause.'));
  }

  private throttle(): void {
    const paused = this.state === 'admitting' || this.unread + (this.replies?.size ?? 0) >= MAX_OWED_REPLIES;
    if (paused === this.paused || this.state === 'closed') return;
    this.paused = paused;
    this.connection.transport[paused ? 'pause' : 'resume']();
  }
}
