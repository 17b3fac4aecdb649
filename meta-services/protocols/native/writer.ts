import type { Connection } from '../../../sdk/node/internal.ts';

const BUSY_BYTES = 2 ** 20;

/** Puts the text of one message on the wire. */
export interface Writer {
  readonly isBusy: boolean;
  write(text: string): void;
}

export function lineWriter(connection: Connection): Writer {
  return {
    get isBusy() {
      return connection.isBusy;
    },
    write(text) {
      const at = connection.reserve(Buffer.byteLength(text) + 1);
      connection.buffer.write(`${text}\n`, at);
    },
  };
}

/** A `Connection` would gather a turn's messages into one WebSocket frame, and a client expects one in each. */
export function frameWriter(connection: Connection, drain: () => void): Writer {
  let unsent = 0;
  let isBusy = false;
  return {
    get isBusy() {
      return isBusy;
    },
    write(text) {
      const bytes = Buffer.from(text);
      isBusy ||= unsent + bytes.length >= BUSY_BYTES;
      unsent += bytes.length;
      connection.transport.send(bytes, () => {
        unsent -= bytes.length;
        if (!isBusy || unsent > BUSY_BYTES / 2 || !connection.isOpen) return;
        isBusy = false;
        drain();
      });
    },
  };
}
