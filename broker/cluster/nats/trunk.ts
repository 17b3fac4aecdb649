import type { Data, Trunk } from '../../../sdk/internal.ts';
import { writeFrame } from './frame.ts';
import type { Nats } from './nats.ts';

type Say =
  | { say: 'open'; trunk: string; purpose: string; note: Data }
  | { say: 'piece' | 'message' | 'taken' | 'close' | 'cut' | 'refuse'; trunk: string }
  | { say: 'ping' | 'reset' };

/** Everything from one node to another is numbered in one series, and a ping shows a loss at its end. */
export type Head = Say & { from: string; number: number };

export class Peer {
  readonly trunks = new Map<string, NatsTrunk>();
  sent = 0;
  received = 0;
  heard = performance.now();

  constructor(
    private readonly nats: Nats,
    private readonly self: string,
    private readonly transmit: (frame: Buffer) => void,
  ) {}

  send(say: Say, bytes: Uint8Array = new Uint8Array()): void {
    this.transmit(writeFrame({ ...say, from: this.self, number: ++this.sent } satisfies Head, bytes));
  }

  sendMessage(trunk: string, bytes: Uint8Array): void {
    const { maxBytes } = this.nats;
    for (; bytes.length > maxBytes; bytes = bytes.subarray(maxBytes))
      this.send({ say: 'piece', trunk }, bytes.subarray(0, maxBytes));
    this.send({ say: 'message', trunk }, bytes);
  }

  cutAll(): void {
    for (const trunk of [...this.trunks.values()]) trunk.cut();
  }
}

export class NatsTrunk implements Trunk {
  onMessage: Trunk['onMessage'];
  onClose: Trunk['onClose'];
  pieces: Uint8Array[] = [];
  private readonly untaken: ((() => void) | undefined)[] = [];
  /** How many messages have come since it was paused. Without word that they are taken, the other end soon stops. */
  private owed: number | undefined;
  /** None between a refusal and the next try, and after the end. */
  private peer: Peer | undefined;
  /** All that has been sent, until the other end has taken some of it. */
  private unread: Uint8Array[] | undefined;
  private isOver = false;

  /** @param redial Is called if it is refused. */
  constructor(
    private readonly id: string,
    private readonly redial?: () => void,
  ) {
    if (redial) this.unread = [];
  }

  attach(peer: Peer): this {
    (this.peer = peer).trunks.set(this.id, this);
    return this;
  }

  dial(peer: Peer, purpose: string, note: Data): void {
    if (this.isOver) return;
    if (!peer.trunks.size) peer.heard = performance.now();
    this.attach(peer);
    peer.send({ say: 'open', trunk: this.id, purpose, note });
    for (const message of this.unread ?? []) peer.sendMessage(this.id, message);
  }

  send(message: Uint8Array, taken?: () => void): void {
    if (this.isOver) return;
    this.untaken.push(taken);
    this.unread?.push(message);
    this.peer?.sendMessage(this.id, message);
  }

  pause(): void {
    this.owed ??= 0;
  }

  resume(): void {
    for (let owed = this.owed ?? 0; owed > 0; owed--) this.peer?.send({ say: 'taken', trunk: this.id });
    this.owed = undefined;
  }

  close(): void {
    this.end('close');
  }

  /** The other end learns of it, if only by the gap that the loss of this word leaves. */
  cut(): void {
    this.end('cut');
  }

  ended(how: 'close' | 'cut'): void {
    this.detach();
    // Later, as a socket does, so that nobody is told of it from inside their own call.
    if (!this.isOver) queueMicrotask(() => this.onClose?.(how === 'cut'));
    this.isOver = true;
  }

  /** The other end has read nothing, so all can be sent again without anything happening twice. */
  refused(): void {
    this.detach();
    if (this.redial) this.redial();
    else this.ended('close');
  }

  receive(last: Uint8Array): void {
    this.onMessage?.(this.pieces.length ? Buffer.concat([...this.pieces.splice(0), last]) : last);
    if (this.owed === undefined) this.peer?.send({ say: 'taken', trunk: this.id });
    else this.owed++;
  }

  taken(): void {
    this.unread = undefined;
    this.untaken.shift()?.();
  }

  private end(how: 'close' | 'cut'): void {
    this.peer?.send({ say: how, trunk: this.id });
    this.ended(how);
  }

  private detach(): void {
    this.peer?.trunks.delete(this.id);
    this.peer = undefined;
  }
}
