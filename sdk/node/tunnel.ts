/** In a cluster, what must be kept for a client is in a shard, or with the steward. Its node passes its bytes there and back. */
import type { Disposable } from '../../engine/contracts/disposable.ts';
import type { Data } from '../../engine/contracts/index.ts';
import { messageOf } from '../api/index.ts';
import type { ClusterAccess, Trunk } from '../cluster.ts';
import type { BrokerContext } from '../service.ts';
import type { Connection, Peer, Transport } from './connection.ts';

/** With this much on its way in one direction, that end is read no further. */
const WINDOW = 2 ** 20;
/** How long a client may take to say enough for its place to be known. */
const DECISION_TIMEOUT = 30_000;

/** Is given a client's first bytes, until it can tell who must serve it: the steward (true), any node (false), or the shard of a name. */
export type Sorter = (chunk: Buffer) => boolean | string | undefined;

const asBuffer = (bytes: Uint8Array): Buffer => Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length);

/** Passes chunks on, and pauses their source while too many bytes have not been taken. */
function pump(
  from: Pick<Transport, 'pause' | 'resume'>,
  send: (chunk: Buffer, taken: () => void) => void,
): (chunk: Uint8Array) => void {
  let untaken = 0;
  return (chunk) => {
    if ((untaken += chunk.length) > WINDOW) from.pause();
    send(asBuffer(chunk), () => (untaken -= chunk.length) <= WINDOW / 2 && from.resume());
  };
}

/** A client's peer until it is known who serves it, and from then on if that is elsewhere. */
export class Tunnel implements Peer {
  private early: Buffer[] = [];
  private isDecided = false;
  private trunk: Trunk | undefined;
  private forward: ((chunk: Buffer) => void) | undefined;
  private readonly timer: Disposable;

  constructor(
    private readonly context: BrokerContext,
    private readonly connection: Connection,
    private readonly sort: Sorter,
    private readonly acceptHere: (connection: Connection) => Peer,
  ) {
    this.timer = context.clock.after(DECISION_TIMEOUT, () => connection.transport.destroy());
  }

  receive(chunk: Buffer): void {
    if (this.forward) return this.forward(chunk);
    this.early.push(chunk);
    const place = this.isDecided ? undefined : this.sort(chunk);
    if (place === undefined) return;
    this.isDecided = true;
    this.timer.dispose();
    if (place !== false) return void this.open(place);
    const peer = (this.connection.peer = this.acceptHere(this.connection));
    for (const each of this.early) peer.receive(each);
  }

  drain(): void {}

  closed(): void {
    this.timer.dispose();
    this.trunk?.close();
  }

  private async open(place: true | string): Promise<void> {
    const { connection, context } = this;
    const { transport } = connection;
    transport.pause();
    try {
      const cluster = context.broker.cluster!;
      const { name, address, certifiedName } = transport;
      const note = { name, address, ...(certifiedName && { certifiedName }) };
      const trunk = (this.trunk = await (place === true ? cluster.callSteward(note) : cluster.callShard(place, note)));
      trunk.onMessage = pump(trunk, (chunk, taken) => connection.isOpen && transport.send(chunk, taken));
      trunk.onClose = () => connection.end();
      this.forward = pump(transport, (chunk, taken) => trunk.send(chunk, taken));
      transport.resume();
      for (const chunk of this.early.splice(0)) this.forward(chunk);
      // It may have said all that it had to say, and hung up.
      if (!connection.isOpen) trunk.close();
    } catch (error) {
      context.log.warn(`The client at ${transport.address} was turned away. ${messageOf(error)}`);
      transport.destroy();
    }
  }
}

/** The other end: each trunk becomes a transport like any other, with the client's own address. */
export function acceptTunnels(
  cluster: ClusterAccess,
  connect: (transport: Transport) => { receive: (chunk: Buffer) => void; closed: () => void },
): void {
  cluster.onCalled((trunk, note: Data) => {
    const transport: Transport = {
      ...(note as Pick<Transport, 'name' | 'address' | 'certifiedName'>),
      send: (bytes, sent) => trunk.send(bytes, sent),
      pause: () => trunk.pause(),
      resume: () => trunk.resume(),
      end: () => trunk.close(),
      destroy: () => trunk.close(),
    };
    const { receive, closed } = connect(transport);
    trunk.onMessage = (message) => receive(asBuffer(message));
    trunk.onClose = (isCut) => {
      transport.isCut = isCut;
      closed();
    };
  });
}
