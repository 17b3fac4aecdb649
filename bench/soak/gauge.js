// Reads a broker's memory from outside, the heap by way of Node's inspector on loopback.
import { once } from 'node:events';
import { createWriteStream, readdirSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { finished } from 'node:stream/promises';
import { WebSocket } from 'ws';
import { peakMiB } from '../support/tocsin.js';

/** See proc_pid_clear_refs(5). */
const RESET_PEAK = '5';

const inMiB = (bytes) => Number((bytes / 2 ** 20).toFixed(1));

export async function openGauge({ pid, inspectorPort, dataDir }) {
  const [{ webSocketDebuggerUrl }] = await (await fetch(`http://127.0.0.1:${inspectorPort}/json/list`)).json();
  const socket = new WebSocket(webSocketDebuggerUrl);
  await once(socket, 'open');
  let lastId = 0;
  socket.on('message', (text) => {
    const { id, method, result, params } = JSON.parse(text);
    socket.emit(method ?? `answer ${id}`, result ?? params);
  });
  async function ask(method, params) {
    socket.send(JSON.stringify({ id: ++lastId, method, params }));
    return (await once(socket, `answer ${lastId}`))[0];
  }

  return {
    /** Resident memory rises and falls with the garbage, so it is the peak since the last reading. */
    async read() {
      const peak = Math.round(peakMiB(pid));
      await ask('Runtime.evaluate', { expression: 'gc()' });
      const { result } = await ask('Runtime.evaluate', { expression: 'process.memoryUsage()', returnByValue: true });
      writeFileSync(`/proc/${pid}/clear_refs`, RESET_PEAK);
      const stored = readdirSync(dataDir).reduce((sum, name) => sum + statSync(join(dataDir, name)).size, 0);
      return {
        peakResidentMiB: peak,
        heapMiB: inMiB(result.value.heapUsed),
        buffersMiB: inMiB(result.value.arrayBuffers),
        openFiles: readdirSync(`/proc/${pid}/fd`).length,
        storedMiB: inMiB(stored),
      };
    },
    async saveHeap(path) {
      const file = createWriteStream(path);
      socket.on('HeapProfiler.addHeapSnapshotChunk', ({ chunk }) => file.write(chunk));
      await ask('HeapProfiler.takeHeapSnapshot');
      socket.removeAllListeners('HeapProfiler.addHeapSnapshotChunk');
      await finished(file.end());
    },
    close: () => socket.close(),
  };
}
