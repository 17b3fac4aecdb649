import { UnavailableError } from '../../../sdk/internal.ts';
import type { Parcel } from '../records.ts';
import { persist, type Nats } from './nats.ts';
import type { Entry } from './stream.ts';

export const PARCELS = 'parcels';

const MAX_KEPT_BYTES = 32 * 2 ** 20;
/** About what a piece takes beside its bytes. */
const PIECE_BYTES = 300;

const idOf = (from: string, number: number, to: string, piece: number): string => `${from}.${number}.${to}.${piece}`;

/**
 * The events themselves, in a stream of their own that has no consumer. A node overhears its parcels as they are stored, and asks
 * for the few that it has missed or that were sent to another.
 */
export class Parcels {
  /** By id, oldest first. */
  private readonly kept = new Map<string, Uint8Array | Promise<Uint8Array>>();
  private keptBytes = 0;

  constructor(
    private readonly nats: Nats,
    private readonly self: string,
  ) {
    nats.connection.subscribe(nats.subject(`${PARCELS}.${self}`), {
      callback: (error, { headers, data }) => void (error ?? this.keep(headers!.get('Nats-Msg-Id'), data)),
    });
  }

  /** Gives the places of its pieces. */
  async put(number: number, to: string, bytes: Uint8Array, signal: AbortSignal): Promise<number[]> {
    const { nats } = this;
    const [subject, size, places] = [nats.subject(`${PARCELS}.${to}`), nats.maxBytes, [] as number[]];
    for (let at = 0; at < bytes.length; at += size) {
      const [msgID, piece] = [idOf(this.self, number, to, places.length), bytes.subarray(at, at + size)];
      this.keep(msgID, piece);
      places.push(await persist(() => nats.store(subject, piece, { msgID }), signal));
    }
    return places;
  }

  async get({ head }: Entry, { to, at }: Parcel, signal: AbortSignal): Promise<Uint8Array> {
    const pieces = at.map(async (place, piece) => {
      const id = idOf(head.from!, head.shipment!.number, to, piece);
      return this.kept.get(id) ?? this.fetch(id, place, signal);
    });
    return pieces.length === 1 ? pieces[0]! : Buffer.concat(await Promise.all(pieces));
  }

  private async fetch(id: string, seq: number, signal: AbortSignal): Promise<Uint8Array> {
    const { nats } = this;
    const fetching = persist(() => nats.manager.streams.getMessage(nats.streamName(PARCELS), { seq }), signal).then(
      (message) => {
        if (!message) throw new UnavailableError('This node has fallen behind the events that NATS still has.');
        return message.data;
      },
    );
    this.kept.set(id, fetching);
    return this.keep(id, await fetching.finally(() => this.kept.get(id) === fetching && this.kept.delete(id)));
  }

  private keep(id: string, piece: Uint8Array): Uint8Array {
    const { kept } = this;
    if (kept.get(id) instanceof Uint8Array) return piece;
    kept.set(id, piece);
    this.keptBytes += piece.length + PIECE_BYTES;
    if (this.keptBytes <= MAX_KEPT_BYTES) return piece;
    // A quarter at a time, since a map is slow to find its first entry after many have gone.
    for (const [old, each] of kept) {
      if (this.keptBytes <= MAX_KEPT_BYTES * 0.75) break;
      if (each instanceof Uint8Array && kept.delete(old)) this.keptBytes -= each.length + PIECE_BYTES;
    }
    return piece;
  }
}
