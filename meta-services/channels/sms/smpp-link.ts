import { connect, isIP, type Socket } from 'node:net';
import { connect as connectSecurely } from 'node:tls';
import { elapsed, formatDuration, messageOf, type Clock, type Disposable } from '../../../sdk/internal.ts';
import { Pdu, STATUS } from './pdu.ts';
import type { SmsSettings } from './settings.ts';

const HEADER = 16;
/** The package's own limit. */
const LONGEST_PDU = 16_384;
const LAST_SEQUENCE = 0x7fffffff;
/** Past this many texts that wait for the disk, the SMSC is told to bring the next ones later. */
const MAX_TAKING = 10_000;

export interface LinkOptions {
  settings: SmsSettings['smpp'];
  ca: Buffer | undefined;
  clock: Clock;
  /** A text or a receipt. It rejects if the SMSC is to bring that again. */
  take: (pdu: Pdu) => Promise<void>;
  ended: (reason: Error) => void;
}

interface Asked {
  readonly at: number;
  resolve(answer: Pdu): void;
  reject(reason: Error): void;
}

/** One connection to an SMSC. It pairs answers with requests, and ends at the first sign that the other side is gone. */
export class SmppLink {
  private readonly socket: Socket;
  /** Oldest first, so that one timer can watch them all. */
  private readonly asked = new Map<number, Asked>();
  private sequence = 0;
  private rest: Buffer = Buffer.alloc(0);
  private lastHeard: number;
  private timer: Disposable;
  private taking = 0;
  private reason: Error | undefined;

  constructor(private readonly options: LinkOptions) {
    const { settings, ca, clock } = options;
    const { host = '', port, tls } = settings;
    this.socket = tls
      ? connectSecurely({ host, port, ca, servername: isIP(host) ? undefined : host })
      : connect({ host, port });
    this.socket
      .setNoDelay()
      .on('data', (chunk: Buffer) => this.read(chunk))
      .on('error', (error) => this.end(messageOf(error instanceof AggregateError ? error.errors[0] : error)))
      .on('close', () => this.end('it closed the connection'));
    this.lastHeard = elapsed(clock);
    this.timer = clock.after(0, () => this.watch());
  }

  /** Gives the answer, whatever its status. Rejects if the link ends first. */
  request(command: string, fields: object = {}): Promise<Pdu> {
    return new Promise((resolve, reject) => {
      if (this.reason) return reject(this.reason);
      const pdu = new Pdu(command, fields);
      pdu.sequence_number = this.sequence = (this.sequence % LAST_SEQUENCE) + 1;
      this.write(pdu);
      this.asked.set(this.sequence, { at: elapsed(this.options.clock), resolve, reject });
    });
  }

  /** What was written in this turn, such as an unbind, still goes out. */
  end(words: string): void {
    if (this.reason) return;
    const reason = (this.reason = new Error(words));
    this.timer.dispose();
    this.socket.uncork();
    this.socket.destroy();
    this.options.ended(reason);
    for (const each of this.asked.values()) each.reject(reason);
    this.asked.clear();
  }

  private watch(): void {
    const { clock, settings } = this.options;
    const { timeout, enquireEvery } = settings;
    const now = elapsed(clock);
    if (!this.asked.size && now - this.lastHeard >= enquireEvery) this.request('enquire_link').catch(() => {});
    const [oldest] = this.asked.values();
    const due = oldest ? oldest.at + timeout : Math.min(this.lastHeard + enquireEvery, now + timeout);
    if (due <= now) this.end(`no answer in ${formatDuration(timeout)}`);
    else this.timer = clock.after(due - now, () => this.watch());
  }

  /** All the PDUs of one turn share a system call. */
  private write(pdu: Pick<Pdu, 'toBuffer'>): void {
    const { socket } = this;
    if (this.reason) return;
    if (!socket.writableCorked) {
      socket.cork();
      process.nextTick(() => socket.uncork());
    }
    socket.write(pdu.toBuffer());
    if (socket.writableLength > MAX_TAKING * 1024) this.end('it does not read what it is sent');
  }

  private read(chunk: Buffer): void {
    let bytes = this.rest.length ? Buffer.concat([this.rest, chunk]) : chunk;
    this.lastHeard = elapsed(this.options.clock);
    while (bytes.length >= HEADER && !this.reason) {
      const length = bytes.readUInt32BE(0);
      if (length < HEADER || length > LONGEST_PDU) return this.end('what it sends is not SMPP');
      if (length > bytes.length) break;
      this.receive(bytes.subarray(0, length));
      bytes = bytes.subarray(length);
    }
    this.rest = bytes;
  }

  private receive(bytes: Buffer): void {
    let pdu: Pdu;
    try {
      pdu = new Pdu(bytes);
    } catch {
      // To end the link would only bring the same PDU again. Its header is enough to answer it, or to know the answer.
      pdu = new Pdu(Buffer.concat([Buffer.of(0, 0, 0, HEADER), bytes.subarray(4, HEADER)]));
    }
    const { command, sequence_number } = pdu;
    if (pdu.isResponse()) {
      this.asked.get(sequence_number)?.resolve(pdu);
      this.asked.delete(sequence_number);
    } else if (command === 'deliver_sm' || command === 'data_sm') void this.take(pdu);
    else if (command === 'enquire_link' || command === 'unbind') this.write(pdu.response());
    else if (command !== 'alert_notification')
      this.write(new Pdu('generic_nack', { sequence_number, command_status: STATUS.unknownCommand }));
    if (command === 'unbind') this.end('it ended the session');
  }

  private async take(pdu: Pdu): Promise<void> {
    let status = STATUS.tryLater;
    try {
      if (++this.taking > MAX_TAKING) return;
      // A receipt may come in one chunk with the answer that it is about, whose sender must hear of that first.
      await new Promise(setImmediate);
      if (!this.reason) await this.options.take(pdu);
      status = STATUS.ok;
    } catch {
      // The status says so.
    } finally {
      this.taking--;
      this.write(pdu.response({ command_status: status }));
    }
  }
}
