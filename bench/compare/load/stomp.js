// STOMP 1.2 loads. The frames are made and split by hand, since a client library is slower than the brokers.
import { copiesOf, DIGITS, jsonBody, readSequence, writeDigits, writeSequence } from './body.js';

const [LF, CR, BRACE] = [10, 13, 123];
const ACK_HEADER = Buffer.from('\nack:');
const SUBSCRIPTION_HEADER = Buffer.from('\nsubscription:');

/** No header here holds anything that needs an escape. */
function frame(command, headers, body = '') {
  const lines = Object.entries(headers).map(([name, value]) => `${name}:${value}\n`);
  return Buffer.from(`${command}\n${lines.join('')}\n${body}\0`);
}

function sendFrame({ settings: { bodySize } }, headers) {
  return frame('SEND', { ...headers, 'content-length': bodySize }, jsonBody(bodySize));
}

const stamp = (buffer, _start, end, sequence) => writeSequence(buffer, end - 1, sequence);

/** Still escaped. */
function headerValue(buffer, key, start, end) {
  const at = buffer.indexOf(key, start);
  return at < 0 || at >= end ? undefined : buffer.latin1Slice(at + key.length, buffer.indexOf(LF, at + 1));
}

/** A consumer if it has `subscriptions`, and else a producer. `receiverOf(buffer, start, end)` says whom a MESSAGE is for. */
async function client(load, { destination, subscriptions = [], receiverOf, onConfirm }) {
  const { bodySize, copiesBytes } = load.settings;
  const mustAck = subscriptions.some(({ ack }) => ack === 'client-individual');
  const messageInitial = (copiesBytes ? 'SEND' : 'MESSAGE').charCodeAt(0);
  let acks = '';
  let replies = 0;
  const onFrame = (buffer, start, end) => {
    if (buffer[start] === messageInitial) {
      const whole = buffer[end - bodySize - 1] === LF && buffer[end - bodySize] === BRACE;
      load.deliver(whole ? readSequence(buffer, end) : -1, receiverOf?.(buffer, start, end));
      if (mustAck) acks += `ACK\nid:${headerValue(buffer, ACK_HEADER, start, end)}\n\n\0`;
      return;
    }
    const command = buffer.latin1Slice(start, start + 7);
    if (command === 'RECEIPT' && onConfirm) onConfirm();
    else if (command === 'RECEIPT' || command === 'CONNECT') replies++;
    else load.fail(`An unexpected STOMP frame: ${buffer.latin1Slice(start, Math.min(end, start + 300))}`);
  };
  const parse = (buffer) => {
    let at = 0;
    // These bodies hold no NUL.
    for (let end; (end = buffer.indexOf(0, at)) >= 0; at = end + 1) {
      while (buffer[at] === LF || buffer[at] === CR) at++;
      onFrame(buffer, at, end);
    }
    if (acks) socket.write(acks, 'latin1');
    acks = '';
    return at;
  };
  if (copiesBytes) return load.dialRelay(subscriptions.length ? 'SUB' : 'PUB', destination, parse);

  const socket = await load.dial(parse);
  socket.write(frame('CONNECT', { 'accept-version': '1.2', host: 'localhost', 'heart-beat': '0,0' }));
  await load.until(() => replies === 1, 'CONNECTED');
  const frames = subscriptions.map((headers) => frame('SUBSCRIBE', { destination, ...headers, receipt: headers.id }));
  if (frames.length) socket.write(Buffer.concat(frames));
  await load.until(() => replies === 1 + frames.length, 'the receipts of SUBSCRIBE');
  return socket;
}

async function setUpPairs(load) {
  for (let id = 0; id < load.settings.producers; id++) {
    const destination = `/topic/bench.${id}`;
    await client(load, { destination, subscriptions: [{ id, ack: 'auto' }], receiverOf: () => id });
    await load.addLane(copiesOf(sendFrame(load, { destination }), stamp), () => client(load, { destination }));
  }
  load.copyFor = (sequence, receiver) => (load.ledger.lane(sequence) === receiver ? 0 : -1);
}

// Nine events in ten meet one selector, and the tenth meets none. Comparing prices as text gets 9 and 120 wrong, and
// ignoring them delivers the tenth, so either fails the run.
const PRICES = [51, 75, 120, 60, 99, 9, 250, 80, 1000, 55];
const CONSUMERS = 10;

async function setUpSelectors(load) {
  const { selectors } = load.settings;
  const destination = '/topic/quotes';
  const events = Array.from({ length: selectors * PRICES.length }, (_, i) => ({
    symbol: (i * 7919) % selectors,
    price: PRICES[(i + Math.floor(i / selectors)) % PRICES.length],
  }));
  const frames = events.map(({ symbol, price }) => sendFrame(load, { destination, symbol: `S${symbol}`, price }));
  const receivers = Int32Array.from(events, ({ symbol, price }) => (price > 50 ? symbol : -1));

  for (let consumer = 0; consumer < CONSUMERS; consumer++) {
    const subscriptions = [];
    for (let id = consumer; id < selectors; id += CONSUMERS) {
      subscriptions.push({ id, ack: 'auto', selector: `symbol = 'S${id}' AND price > 50` });
    }
    const receiverOf = (buffer, start, end) => {
      const id = Number(headerValue(buffer, SUBSCRIPTION_HEADER, start, end));
      return id % CONSUMERS === consumer ? id : undefined;
    };
    await client(load, { destination, subscriptions, receiverOf });
  }
  const encode = (first, count) => {
    const batch = Array.from({ length: count }, (_, i) => frames[(first + i) % frames.length]);
    const buffer = Buffer.concat(batch);
    for (let i = 0, end = 0; i < count; i++) stamp(buffer, end, (end += batch[i].length), first + i);
    return buffer;
  };
  await load.addLane(encode, () => client(load, { destination }));
  load.deliveriesOf = (sequence) => (receivers[sequence % receivers.length] < 0 ? 0 : 1);
  load.copyFor = (sequence, receiver) => (receivers[sequence % receivers.length] === receiver ? 0 : -1);
}

async function setUpDurable(load) {
  const destination = '/queue/bench';
  await client(load, { destination, subscriptions: [{ id: 0, ack: 'client-individual' }] });
  const send = sendFrame(load, { destination, persistent: true, receipt: '0'.repeat(DIGITS) });
  const receiptAt = send.indexOf('\nreceipt:') + '\nreceipt:'.length;
  const stampBoth = (buffer, start, end, sequence) => {
    writeDigits(buffer, start + receiptAt, sequence);
    stamp(buffer, start, end, sequence);
  };
  for (let i = 0; i < load.settings.producers; i++) {
    await load.addLane(copiesOf(send, stampBoth), (onConfirm) => client(load, { destination, onConfirm }));
  }
}

export const stompLoads = {
  pairs: { protocol: 'stomp', setUp: setUpPairs, producers: 10, bodySize: 2048 },
  durable: { protocol: 'stomp', setUp: setUpDurable, producers: 10, confirms: true, window: 100 },
  selectors: (selectors) => ({ protocol: 'stomp', setUp: setUpSelectors, selectors, window: 500 }),
};
