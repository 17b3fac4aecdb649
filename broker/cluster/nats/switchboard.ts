import { setMaxListeners } from 'node:events';
import {
  UnavailableError,
  disposable,
  every,
  fromProblemDetails,
  messageOf,
  systemClock,
  toProblemDetails,
  type Data,
  type Disposable,
  type Trunk,
  type Log,
  type ProblemDetails,
} from '../../../sdk/internal.ts';
import { beatInterval } from '../roster.ts';
import { readFrame, writeFrame } from './frame.ts';
import type { Nats } from './nats.ts';
import { NatsTrunk, Peer, type Head } from './trunk.ts';

/** In leases. A node that has been silent for this long has gone for good. */
const FORGET_AFTER = 100;
const CHECKS_PER_IDLE_PING = 4;
/** The two ends of the trunks that a node opens to itself, as peers that talk to each other. */
const [NEAR, FAR] = ['near', 'far'];

/** A node, and perhaps what names the next to try each time that one refuses, or rejects to give up. */
export type Destination = string | { node: string; next: () => Promise<string> };

/** Trunks between nodes, over plain NATS. Nothing on them is stored, so a trunk on which anything is lost is closed. */
export class Switchboard implements Disposable {
  private readonly peers = new Map<string, Peer>();
  private readonly purposes = new Map<string, (trunk: NatsTrunk, note: Data) => void>();
  private readonly resources: Disposable[];
  private lastTrunk = 0;
  private checks = 0;
  private isDisposed = false;

  constructor(
    private readonly nats: Nats,
    private readonly self: string,
    private readonly lease: number,
    private readonly log: Log,
  ) {
    const own = nats.connection.subscribe(nats.subject(`node.${self}`), {
      callback: (error, { data }) => void (error ?? this.receive(data)),
    });
    this.resources = [
      disposable(() => own.unsubscribe()),
      every(systemClock, beatInterval(lease), () => this.check()),
      nats.lost.listen(() => this.peers.forEach((peer) => peer.cutAll())),
    ];
  }

  /** A node refuses it if nothing there accepts trunks for this purpose. With no other to try, it is closed. */
  open(to: Destination, purpose: string, note: Data = null): NatsTrunk {
    const { node: first, next } = typeof to === 'string' ? { node: to, next: undefined } : to;
    const dial = (node: string): void => {
      trunk.dial(this.peerOf(node === this.self ? FAR : node), purpose, note);
      if (this.nats.failure || this.isDisposed) trunk.cut();
    };
    const redial = next && ((): void => void next().then(dial, () => trunk.close()));
    const trunk = new NatsTrunk(`${this.self}.${++this.lastTrunk}`, redial);
    dial(first);
    return trunk;
  }

  accept(purpose: string, take: (trunk: NatsTrunk, note: Data) => void): Disposable {
    if (this.purposes.has(purpose)) throw new Error(`Two parts of a node answer for ${purpose}.`);
    this.purposes.set(purpose, take);
    return disposable(() => this.purposes.delete(purpose));
  }

  ask<Answer>(to: Destination, purpose: string, request: unknown, signal?: AbortSignal): Promise<Answer> {
    return new Promise((resolve, reject) => {
      signal?.throwIfAborted();
      const trunk = this.open(to, purpose);
      const abort = (): void => trunk.close();
      // One call may ask every node and every shard.
      if (signal) setMaxListeners(0, signal);
      signal?.addEventListener('abort', abort);
      trunk.onMessage = (message) => {
        const { answer, problem } = readFrame<{ answer: Answer; problem?: ProblemDetails }>(message).head;
        if (problem) reject(fromProblemDetails(problem));
        else resolve(answer);
      };
      trunk.onClose = () => {
        signal?.removeEventListener('abort', abort);
        reject(
          new UnavailableError(
            'The node that was to do this cannot be reached, and may or may not have done it. Try again.',
          ),
        );
      };
      trunk.send(writeFrame({ request }));
    });
  }

  answer<Request>(purpose: string, handle: (request: Request, signal: AbortSignal) => unknown): Disposable {
    const open = new Set<Trunk>();
    const run = async (trunk: Trunk, message: Uint8Array): Promise<void> => {
      const abort = new AbortController();
      trunk.onClose = () => (open.delete(trunk), abort.abort());
      open.add(trunk);
      try {
        trunk.send(
          writeFrame({ answer: await handle(readFrame<{ request: Request }>(message).head.request, abort.signal) }),
        );
      } catch (error) {
        trunk.send(writeFrame({ problem: toProblemDetails(error) }));
      }
      trunk.close();
    };
    const accepting = this.accept(purpose, (trunk) => (trunk.onMessage = (message) => void run(trunk, message)));
    return disposable(() => [accepting.dispose(), ...[...open].map((trunk) => trunk.close())]);
  }

  /** Tells every other node, and does not wait. One that cannot be reached just now never learns of it. */
  announce(purpose: string, note: Data): void {
    const { nats } = this;
    if (!nats.connection.isClosed())
      nats.connection.publish(nats.subject(`all.${purpose}`), writeFrame([this.self, note]));
  }

  onAnnounced(purpose: string, listener: (note: Data) => void): Disposable {
    const listening = this.nats.connection.subscribe(this.nats.subject(`all.${purpose}`), {
      callback: (error, { data }) => {
        if (error) return;
        const [from, note] = readFrame<[string, Data]>(data).head;
        if (from !== this.self) this.guard(() => listener(note));
      },
    });
    return disposable(() => listening.unsubscribe());
  }

  dispose(): void {
    this.isDisposed = true;
    for (const peer of this.peers.values()) peer.cutAll();
    for (const each of this.resources) each.dispose();
  }

  private peerOf(node: string): Peer {
    const { nats, peers } = this;
    if (peers.has(node)) return peers.get(node)!;
    const publish = (frame: Buffer): unknown =>
      nats.connection.isClosed() || nats.connection.publish(nats.subject(`node.${node}`), frame);
    const loop = (frame: Buffer): unknown => setImmediate(() => this.receive(frame));
    const otherEnd = { [NEAR]: FAR, [FAR]: NEAR }[node];
    peers.set(node, otherEnd ? new Peer(nats, otherEnd, loop) : new Peer(nats, this.self, publish));
    return this.peers.get(node)!;
  }

  private receive(data: Uint8Array): void {
    const { head, bytes } = readFrame<Head>(data);
    const peer = this.peerOf(head.from);
    const hasGap = head.number !== peer.received + 1;
    [peer.received, peer.heard] = [head.number, performance.now()];
    if (hasGap || head.say === 'reset') peer.cutAll();
    if (hasGap) return peer.send({ say: 'reset' });
    if (!('trunk' in head)) return;
    if (head.say === 'open' && !this.purposes.has(head.purpose)) return peer.send({ say: 'refuse', trunk: head.trunk });
    const trunk = head.say === 'open' ? new NatsTrunk(head.trunk).attach(peer) : peer.trunks.get(head.trunk);
    const handle = (): void => {
      if (head.say === 'open') this.purposes.get(head.purpose)!(trunk!, head.note);
      else if (head.say === 'refuse') trunk?.refused();
      else if (head.say === 'piece') trunk?.pieces.push(bytes);
      else if (head.say === 'message') trunk?.receive(bytes);
      else if (head.say === 'taken') trunk?.taken();
      else trunk?.ended(head.say);
    };
    if (!this.guard(handle)) trunk?.close();
  }

  private guard(work: () => void): boolean {
    try {
      work();
      return true;
    } catch (error) {
      this.log.error(`What another node sent could not be handled: ${messageOf(error)}`);
      return false;
    }
  }

  private check(): void {
    this.checks++;
    for (const [node, peer] of this.peers) {
      const silence = (performance.now() - peer.heard) / this.lease;
      // Now and then with no trunk open too, or the next one would be what finds an old loss, and be closed for it.
      if (peer.trunks.size || this.checks % CHECKS_PER_IDLE_PING === 0) peer.send({ say: 'ping' });
      if (silence > 1) peer.cutAll();
      if (silence > FORGET_AFTER) this.peers.delete(node);
    }
  }
}
