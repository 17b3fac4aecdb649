// Every body is JSON that ends in its sequence number, which is how a delivery is checked and timed.
export const DIGITS = 10;
const AFTER_DIGITS = '"}';

export function jsonBody(size) {
  const head = '{"device":"sensor-17","temperature":21.5,"humidity":48,"status":"ok","pad":"';
  const tail = `","seq":"${'0'.repeat(DIGITS)}${AFTER_DIGITS}`;
  return head + 'x'.repeat(size - head.length - tail.length) + tail;
}

export function writeDigits(buffer, at, value) {
  for (let i = at + DIGITS - 1; i >= at; i--, value = (value / 10) | 0) buffer[i] = 48 + (value % 10);
}

export function writeSequence(buffer, bodyEnd, sequence) {
  writeDigits(buffer, bodyEnd - AFTER_DIGITS.length - DIGITS, sequence);
}

export function readSequence(buffer, bodyEnd) {
  const end = bodyEnd - AFTER_DIGITS.length;
  let value = 0;
  for (let i = end - DIGITS; i < end; i++) value = value * 10 + buffer[i] - 48;
  return value;
}

/** One lane's encoder of batches: copies of `frame`, each made its own by `stamp(buffer, start, end, sequence)`. */
export function copiesOf(frame, stamp) {
  const size = frame.length;
  let buffer = Buffer.alloc(0);
  return (first, count, mayReuse) => {
    if (!mayReuse || buffer.length < size * count) buffer = Buffer.allocUnsafeSlow(size * count).fill(frame);
    for (let i = 0; i < count; i++) stamp(buffer, i * size, (i + 1) * size, first + i);
    return buffer.subarray(0, size * count);
  };
}
