/** One client's stream of bytes, the same over TCP, TLS and WebSocket. */

const SMALL = 2048;
const LARGE = 65_536;
/** For a burst of large frames, of which the usual buffer holds so few that each would pay much of a system call. */
const HUGE = 4 * LARGE;
const MAX_POOLED_BYTES = 256 * LARGE;
/** With this much unsent, a client is not keeping up. */
const BUSY_BYTES = 2 ** 20;
const NONE: Buffer = Buffer.alloc(0);

const pools = new Map<number, Buffer[]>([
  [SMALL, []],
  [LARGE, []],
  [HUGE, []],
]);

function take(size: number): Buffer {
  return pools.get(size)?.pop() ?? Buffer.allocUnsafeSlow(size);
}

function giveBack(buffer: Buffer): void {
  const pool = pools.get(buffer.length);
  if (pool && pool.length * Math.max(LARGE, buffer.length) < MAX_POOLED_BYTES) pool.push(buffer);
}

let unflushed: Connection[] = [];
let isFlushDue = false;
/** Reads in this turn that left something to send. */
let reads = 0;
let wasQuiet = true;

function flushAll(): void {
  const connections = unflushed;
  unflushed = [];
  for (const connection of connections) connection.flush();
}

function endTurn(): void {
  isFlushDue = false;
  wasQuiet = reads <= 1;
  reads = 0;
  flushAll();
}

/** After a turn with one read, the next is likely to have one too. Waiting for its end would gather nothing, and delay events. */
export function afterRead(): void {
  if (unflushed.length && ++reads === 1 && wasQuiet) flushAll();
}

/** A protocol's side of one connection. */
export interface Peer {
  /** The chunk is the peer's to keep. If this throws, the connection is closed, and no other. */
  receive(chunk: Buffer): void;
  /** The connection was busy, and has room again. */
  drain(): void;
  /** Called once, whichever side closed it. */
  closed(): void;
}

/** What a connection needs of a socket. */
export interface Transport {
  readonly name: 'tcp' | 'tls' | 'ws' | 'wss';
  /** The client's IP address. */
  readonly address: string;
  /** The account that its certificate names. Hand it to `authenticate`. */
  readonly certifiedName?: string | undefined;
  /** Once it has closed: that was a cluster's doing, and says nothing about the client. */
  isCut?: boolean;
  send(bytes: Buffer, sent: () => void): void;
  pause(): void;
  resume(): void;
  /** Closes it after what was sent, or soon in any case. */
  end(): void;
  destroy(): void;
}

/**
 * Gathers what a protocol writes, and sends it once at the end of the event loop's turn: a system call costs as much
 * as routing many events. An idle connection holds no buffer.
 */
export class Connection {
  /** Where {@link reserve} makes room. Read it only after that call. */
  buffer = NONE;
  peer: Peer | undefined;
  private used = 0;
  private unsent = 0;
  private size = SMALL;
  private lastSent = 0;
  private listed = false;
  private wasBusy = false;
  private ended = false;

  constructor(readonly transport: Transport) {}

  /** While this is so, hold events back in a bounded queue, until {@link Peer.drain}. */
  get isBusy(): boolean {
    return this.unsent + this.used >= BUSY_BYTES && (this.wasBusy = true);
  }

  get isOpen(): boolean {
    return !this.ended;
  }

  /** Gives the offset in {@link buffer} of exactly `length` bytes, which the caller fills at once. A frame is never split. */
  reserve(length: number): number {
    if (this.used + length > this.buffer.length) {
      if (this.used) this.send();
      this.buffer = take(this.sizeFor(length));
    }
    if (!this.listed) {
      this.listed = true;
      unflushed.push(this);
      if (!isFlushDue) setImmediate(endTurn);
      isFlushDue = true;
    }
    return (this.used += length) - length;
  }

  write(bytes: Uint8Array): void {
    const offset = this.reserve(bytes.length);
    this.buffer.set(bytes, offset);
  }

  flush(): void {
    this.listed = false;
    const small = this.used < SMALL / 2;
    if (this.used) this.send();
    if (small) this.size = SMALL;
  }

  /** Sends what was written, and closes. */
  end(): void {
    if (this.ended) return;
    this.flush();
    this.ended = true;
    this.transport.end();
  }

  /** For whoever owns the transport, when it has closed. */
  closed(): void {
    const { peer } = this;
    this.ended = true;
    this.peer = undefined;
    peer?.closed();
  }

  private sizeFor(frameLength: number): number {
    if (frameLength <= SMALL) return this.size;
    if (frameLength > LARGE) return frameLength;
    return this.lastSent > LARGE / 2 ? HUGE : LARGE;
  }

  private send(): void {
    const { buffer, used } = this;
    this.buffer = NONE;
    this.used = 0;
    this.size = LARGE;
    this.lastSent = used;
    if (this.ended) return;
    this.unsent += used;
    this.transport.send(buffer.subarray(0, used), () => {
      giveBack(buffer);
      this.unsent -= used;
      if (!this.wasBusy || this.unsent > BUSY_BYTES / 2 || this.ended) return;
      this.wasBusy = false;
      this.peer?.drain();
    });
  }
}
