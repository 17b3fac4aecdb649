import type { Sorter } from '../../../sdk/node/internal.ts';
import { Cursor } from './wire/cursor.ts';
import { Framer } from './wire/framer.ts';
import { readConnect, readProtocol } from './wire/read.ts';

const CONNECT = 0x10;

/** In a cluster, a session that outlasts its connection is in the shard of its client id; and so is a will, which must outlast its node. */
export function sortByConnect(maxPacketBytes: number): Sorter {
  let place: string | false | undefined;
  const packet = (firstByte: number, buffer: Buffer, start: number, end: number): void => {
    framer.hold();
    place = false;
    if (firstByte !== CONNECT) return;
    const cursor = new Cursor(buffer, start, end);
    const { clientId, cleanStart, will, properties } = readConnect(cursor, readProtocol(cursor).version);
    if (!cleanStart || will !== undefined || properties.sessionExpiry) place = clientId;
  };
  const framer = new Framer({ packet }, maxPacketBytes);
  return (chunk) => {
    try {
      framer.push(chunk);
      return place;
    } catch {
      // It is read again here, and refused with the reason.
      return false;
    }
  };
}
