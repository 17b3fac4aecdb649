import { MessageChannel, Worker, type MessagePort } from 'node:worker_threads';
import { UnavailableError, messageOf, type Log } from '../../../sdk/internal.ts';
import type { Batch, Disk, Reply } from './batch.ts';
import type { Schema } from './format.ts';
import { threadFor } from './thread.ts';

/** The broker's end of the SQLite thread, which answers batches in the order that they were sent. */
export class SqliteDisk implements Disk {
  private readonly waiting: { resolve(reply: Reply): void; reject(error: Error): void }[] = [];
  private readonly exited: Promise<void>;
  private hasExited = false;

  private constructor(
    private readonly worker: Worker | MessagePort,
    log: Log,
  ) {
    worker.on('message', (reply: Reply) => this.waiting.shift()!.resolve(reply));
    worker.on('error', (error: unknown) => log.error(`The store has stopped: ${messageOf(error)}`));
    this.exited = new Promise((resolve) =>
      worker.once(worker instanceof Worker ? 'exit' : 'close', () => {
        this.hasExited = true;
        for (const each of this.waiting.splice(0)) each.reject(new UnavailableError('The store is closed.'));
        resolve();
      }),
    );
  }

  /** @param thread One that it shares with other databases. */
  static async open(folder: string, schemas: readonly Schema[], log: Log, thread?: Worker): Promise<SqliteDisk> {
    const channel = thread && new MessageChannel();
    if (channel) thread.postMessage([folder, schemas, channel.port2], [channel.port2]);
    const disk = new SqliteDisk(channel?.port1 ?? threadFor(folder, schemas), log);
    const { error } = await disk.nextReply();
    if (error !== undefined) throw new UnavailableError(`The data folder ${folder} cannot be opened: ${error}.`);
    return disk;
  }

  commit(batch: Batch): Promise<Reply> {
    // The bodies are copied and not transferred. Once any buffer has been given away, V8 checks for that at every access
    // to every buffer of this thread, which makes loops over bytes half as slow again.
    this.worker.postMessage(batch);
    const reply = this.nextReply();
    return batch.close ? reply.finally(() => this.exited) : reply;
  }

  private nextReply(): Promise<Reply> {
    if (this.hasExited) return Promise.reject(new UnavailableError('The store is closed.'));
    return new Promise((resolve, reject) => this.waiting.push({ resolve, reject }));
  }
}
