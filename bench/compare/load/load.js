// The load generator. It knows a broker only by its port, and fails unless every message arrives exactly once.
import { connect } from 'node:net';
import { setTimeout as sleep } from 'node:timers/promises';
import { Ledger } from './ledger.js';

const DEFAULTS = { window: 1000, bodySize: 200, producers: 1, fanout: 1, patienceMs: 30_000 };
/** How long it listens for strays after the last message that it expected. */
const QUIET_MS = 100;
const READ_BYTES = 2 ** 18;

/** Connections to one broker, and its producers, which are called lanes. */
export class Load {
  sockets = [];
  lanes = [];
  /** How many deliveries a message should cause. */
  deliveriesOf = () => this.settings.fanout;
  /** Which of a message's copies a receiver should get, or -1 if none. */
  copyFor = () => 0;
  /** Throws if anything else that should have come has not. */
  check = async () => {};
  #error;
  #waiter;
  #lastReadAt = 0;
  #sentAt = [];
  #latencies = [];

  /**
   * `window` is the number of messages in flight over all lanes. With `confirms`, one is in flight until the broker has also
   * acknowledged it. With a `rate`, messages are paced and timed. `setUp(load)` makes the connections.
   */
  static async open(settings) {
    const load = new Load({ ...DEFAULTS, ...settings });
    await settings.setUp(load).catch((error) => {
      load.close();
      throw error;
    });
    return load;
  }

  constructor(settings) {
    this.settings = settings;
    this.ledger = new Ledger(settings.fanout);
  }

  /** `parse(buffer)` handles the whole frames in it, and returns how many bytes those were. */
  async dial(parse) {
    // Read into one buffer again and again. A new one for each read costs more than the fastest brokers do.
    const buffer = Buffer.allocUnsafeSlow(READ_BYTES);
    let kept = 0;
    const callback = (length) => {
      this.#lastReadAt = performance.now();
      const end = kept + length;
      kept = buffer.copy(buffer, 0, parse(buffer.subarray(0, end)), end);
      this.#waiter?.();
    };
    const onread = { buffer: () => buffer.subarray(kept), callback };
    const socket = connect({ host: '127.0.0.1', port: this.settings.port, noDelay: true, onread });
    this.sockets.push(socket);
    socket.on('error', (error) => this.fail(error.message));
    socket.on('close', () => this.fail('The broker closed a connection.'));
    await this.until(() => !socket.connecting, 'a connection');
    return socket;
  }

  /** Joins a channel of the relay: one line out, one byte back, and then raw bytes. */
  async dialRelay(role, channel, parse) {
    let joined = false;
    const socket = await this.dial((buffer) => (joined ? parse(buffer) : ((joined = true), 1)));
    socket.write(`${role} ${channel}\n`);
    await this.until(() => joined, 'the relay');
    return socket;
  }

  /**
   * `encode(first, count, mayReuse)` makes a batch of frames; `mayReuse` says that its last batch has left.
   * `open(onConfirm)` makes the producer's socket.
   */
  async addLane(encode, open) {
    const lane = { index: this.lanes.length, encode, socket: undefined, unconfirmed: 0, awaited: 0 };
    this.lanes.push(lane);
    lane.socket = await open(() => lane.unconfirmed--);
  }

  deliver(sequence, receiver) {
    const { ledger } = this;
    const copy = sequence >= 0 && sequence < ledger.sent ? this.copyFor(sequence, receiver) : -1;
    if (copy < 0) return this.fail('A message came damaged, or to the wrong receiver.');
    if (!ledger.deliver(sequence, copy)) return this.fail(`Message ${sequence} came twice.`);
    this.lanes[ledger.lane(sequence)].awaited--;
    if (this.settings.rate) this.#latencies.push(this.#lastReadAt - this.#sentAt[sequence - ledger.first]);
  }

  fail(message) {
    this.#error ??= new Error(message);
    this.#waiter?.();
  }

  /** Asks `done` after every read and on a timer, until it is true. */
  until(done, what, { ms = 0, tickMs = 5 } = {}) {
    return new Promise((resolve, reject) => {
      const ticker = setInterval(() => this.#waiter(), tickMs);
      const limit = setTimeout(() => {
        const { awaited } = this.ledger;
        this.fail(awaited ? `Lost messages: ${awaited}.` : `Gave up waiting for ${what}.`);
      }, ms + this.settings.patienceMs);
      this.#waiter = () => {
        if (!this.#error && !done()) return;
        clearInterval(ticker);
        clearTimeout(limit);
        this.#waiter = undefined;
        if (this.#error) reject(this.#error);
        else resolve();
      };
      this.#waiter();
    });
  }

  /** Sends for a time, and waits for all that is in flight. Gives deliveries a second, and latencies in ms if paced. */
  async phase(seconds) {
    const { ledger, lanes } = this;
    const { rate, window } = this.settings;
    const laneWindow = Math.ceil(window / lanes.length);
    // A write for each message would make the generator what is measured.
    const leastBatch = rate ? 1 : Math.ceil(laneWindow / 4);
    ledger.beginPhase();
    [this.#sentAt, this.#latencies] = [[], []];
    const start = performance.now();
    const step = () => {
      const now = performance.now();
      if (now - start >= seconds * 1000 || ledger.room === 0) return lanes.every((lane) => this.#inFlight(lane) <= 0);
      // A paced load sends from the timer, and never in answer to a read.
      if (rate && now - this.#lastReadAt < 0.1) return false;
      const due = rate ? ledger.first + Math.floor(((now - start) / 1000) * rate) : Infinity;
      for (const lane of lanes) {
        const room = laneWindow - this.#inFlight(lane);
        const count = Math.min(room, ledger.room, due - ledger.sent);
        if (room >= leastBatch && count > 0) this.#send(lane, count);
      }
      return false;
    };
    await this.until(step, 'acknowledgements', { ms: seconds * 1000, tickMs: rate ? 1 : 20 });
    const perSecond = (ledger.delivered * 1000) / (performance.now() - start);
    await this.check();
    await sleep(QUIET_MS);
    if (this.#error) throw this.#error;
    const sorted = Float64Array.from(this.#latencies).sort();
    const percentile = (fraction) => sorted[Math.floor(sorted.length * fraction)];
    return { delivered: ledger.delivered, perSecond, p50: percentile(0.5), p99: percentile(0.99) };
  }

  close() {
    for (const socket of this.sockets) socket.destroy();
  }

  #inFlight(lane) {
    return Math.max(lane.unconfirmed, Math.ceil(lane.awaited / this.settings.fanout));
  }

  #send(lane, count) {
    const first = this.ledger.sent;
    const buffer = lane.encode(first, count, lane.socket.writableLength === 0);
    let deliveries = 0;
    for (let sequence = first; sequence < first + count; sequence++) deliveries += this.deliveriesOf(sequence);
    this.ledger.send(lane.index, count, deliveries);
    lane.awaited += deliveries;
    if (this.settings.confirms) lane.unconfirmed += count;
    if (this.settings.rate) this.#sentAt.push(...Array(count).fill(performance.now()));
    lane.socket.write(buffer);
  }
}
