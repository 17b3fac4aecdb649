let lastChunk: Uint8Array = new Uint8Array(0);
let memory = lastChunk.buffer;
let offset = 0;

/**
 * As `subarray`, for cutting many bodies from one chunk. A plain view is quicker to make than a Buffer, and asking a chunk
 * what lies behind it is a call into the engine, so the answer is kept until the next chunk.
 */
export function viewOf(chunk: Uint8Array, start: number, end: number): Uint8Array {
  if (chunk !== lastChunk) {
    lastChunk = chunk;
    memory = chunk.buffer;
    offset = chunk.byteOffset;
  }
  return new Uint8Array(memory, offset + start, end - start);
}
