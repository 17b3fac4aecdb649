import type { Sorter } from '../../../sdk/node/internal.ts';
import { Cursor } from './wire/cursor.ts';
import { Framer } from './wire/framer.ts';
import { readConnect, readProtocol } from './wire/read.ts';

const CONNECT = 0x10;

/** In a cluster, a session that outlasts its connection is the steward's; and so is a will, which must outlast its node. */
export function sortByConnect(maxPacketBytes: number): Sorter {
  let keepsSomething: boolean | undefined;
  const packet = (firstByte: number, buffer: Buffer, start: number, end: number): void => {
    framer.hold();
    keepsSomething = false;
    if (firstByte !== CONNECT) return;
    const cursor = new Cursor(buffer, start, end);
    const { cleanStart, will, properties } = readConnect(cursor, readProtocol(cursor).version);
    keepsSomething = !cleanStart || will !== undefined || Boolean(properties.sessionExpiry);
  };
  const framer = new Framer({ packet }, maxPacketBytes);
  return (chunk) => {
    try {
      framer.push(chunk);
      return keepsSomething;
    } catch {
      // It is read again here, and refused with the reason.
      return false;
    }
  };
}
