import type { Sorter } from '../../../sdk/node/internal.ts';
import { FrameReader, type FrameLimits } from './reader.ts';

/** In a cluster, durable subscriptions are in the shard of their client's id. A client with none is served where it is. */
export function sortByConnect(limits: FrameLimits): Sorter {
  const reader = new FrameReader(limits);
  return (chunk) => {
    try {
      reader.push(chunk);
      const frame = reader.next();
      return frame && (frame.headers.get('client-id') || false);
    } catch {
      // It is read again here, and refused with the reason.
      return false;
    }
  };
}
