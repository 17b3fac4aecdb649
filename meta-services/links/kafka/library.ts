/** KafkaJS, with what it lacks. The command line has this as a file of its own, so it imports nothing of Tocsin's. */
import { decompress as unzstd } from 'fzstd';
import kafkajs from 'kafkajs';
import RequestQueue from 'kafkajs/src/network/requestQueue/index.js';
import lz4 from 'lz4js';
import snappy from 'snappyjs';

export const { Kafka, Partitioners, logLevel } = kafkajs;
const { CompressionCodecs, CompressionTypes } = kafkajs;

const XERIAL = { magic: Buffer.from('\x82SNAPPY\0', 'latin1'), header: 16 };

/** Java's client writes blocks that each have their length before them, and librdkafka one bare block. */
function unsnappy(bytes: Buffer): Buffer {
  if (!XERIAL.magic.equals(bytes.subarray(0, XERIAL.magic.length))) return snappy.uncompress(bytes);
  const blocks: Buffer[] = [];
  for (let at = XERIAL.header; at < bytes.length;) {
    const end = at + 4 + bytes.readUInt32BE(at);
    blocks.push(snappy.uncompress(bytes.subarray(at + 4, end)));
    at = end;
  }
  return Buffer.concat(blocks);
}

// The producer chooses the compression, and KafkaJS reads only gzip.
const READERS: [number, (bytes: Buffer) => Uint8Array][] = [
  [CompressionTypes.Snappy, unsnappy],
  [CompressionTypes.LZ4, (bytes) => lz4.decompress(bytes)],
  [CompressionTypes.ZSTD, (bytes) => unzstd(bytes)],
];
for (const [type, read] of READERS)
  Object.assign(CompressionCodecs, { [type]: () => ({ decompress: (bytes: Buffer) => Buffer.from(read(bytes)) }) });

// Version 2.2.4 looks at each connection's empty queue a thousand times a second, for ever.
const schedule = RequestQueue.prototype.scheduleCheckPendingRequests;
RequestQueue.prototype.scheduleCheckPendingRequests = function () {
  if (this.pending.length) schedule.call(this);
};
