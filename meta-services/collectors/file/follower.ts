import { InputError } from '../../../sdk/internal.ts';
import { LogFile, MARK_BYTES, find, startOf, type Lines, type Position } from './log-file.ts';
import { findRotated } from './rotated.ts';
import type { FileEntry } from './settings.ts';

interface Listener extends Lines {
  /** Resolves when the position is on disk. Until then nothing more is read. */
  saved(): Promise<void>;
  /** With `gap`, lines may have been missed. */
  rotated(gap: boolean): void;
}

/** Follows one name through the files that have it in turn. */
export class Follower {
  stopped = false;
  private file: LogFile | undefined;
  /** The last look found lines in a new file. One more look lets the writers that still have the old one finish. */
  private isLeaving = false;

  constructor(
    private readonly entry: FileEntry,
    /** While no file is open: where to go on. */
    private position: Position | undefined,
    private readonly listener: Listener,
  ) {}

  /** Settles where to begin, the first time. All of a file that comes only later is new. */
  async begin(): Promise<void> {
    const { path, encoding, from } = this.entry;
    if (this.position) return;
    if (await find(path)) this.file = await LogFile.open(path, encoding);
    if (from === 'end') await this.file?.skipToEnd();
    this.listener.moved((this.position = this.file?.position ?? startOf('')));
  }

  /** Reads all that is new. */
  async look(): Promise<void> {
    await this.begin();
    let wasRewritten = false;
    while (!this.stopped) {
      const file = (this.file ??= await this.resume(wasRewritten));
      if ((wasRewritten = await this.drain(file, false))) {
        await this.close();
        continue;
      }
      const next = await this.successorOf(file);
      if (!next) return;
      await this.drain(file, true);
      if (this.stopped) return;
      this.file = await LogFile.open(next, this.entry.encoding);
      this.listener.moved(this.file.position);
      this.listener.rotated(false);
      await file.close();
    }
  }

  async close(): Promise<void> {
    const { file } = this;
    [this.file, this.position] = [undefined, file?.position ?? this.position];
    await file?.close();
  }

  /** Tells whether the file was rewritten. */
  private async drain(file: LogFile, last: boolean): Promise<boolean> {
    for (;;) {
      const outcome = await file.read(this.listener, last);
      if (outcome !== 'more' || this.stopped) return outcome === 'rewritten';
      await this.listener.saved();
    }
  }

  /** Opens the file that holds the position: the log itself, or what it was renamed or copied to. Else, the log's start. */
  private async resume(wasRewritten: boolean): Promise<LogFile> {
    const { path, encoding } = this.entry;
    const position = this.position!;
    const current = await find(path);
    // Two workers' logs may well begin with the same few lines.
    const rotated = (await findRotated(path)).filter(
      ({ isDoubtful, inode }) => !isDoubtful || inode === position.inode || position.offset >= MARK_BYTES,
    );
    for (const found of [current ?? [], rotated.reverse()].flat()) {
      // Every file begins with nothing.
      if (!position.offset && found.inode !== position.inode) continue;
      const file = await LogFile.open(found.path, encoding, position).catch(() => undefined);
      if (await file?.isIntact()) return file!;
      await file?.close();
    }
    if (!current) throw new InputError('There is no such file. It is read as soon as it comes.');
    const file = await LogFile.open(path, encoding);
    this.listener.moved(file.position);
    if (position.offset) this.listener.rotated(!wasRewritten);
    return file;
  }

  /** The file to go on with, once nothing more will be written to this one. */
  private async successorOf(file: LogFile): Promise<string | undefined> {
    const { inode } = file.position;
    const current = await find(this.entry.path);
    if (current?.inode === inode) return undefined;
    const modified = await file.modified();
    const rotated = await findRotated(this.entry.path);
    // What has become of this file's own name shows how the log is rotated.
    const scheme = rotated.find((each) => each.inode === inode)?.scheme;
    const later = rotated.filter((each) => each.modified > modified && (!each.isDoubtful || each.scheme === scheme));
    // While the new file is empty, the writer may not have heard of it.
    const next = [...later, current].find((each) => each && each.inode !== inode && !each.isEmpty);
    const waits = next !== undefined && next === current && !this.isLeaving;
    this.isLeaving = waits;
    return waits ? undefined : next?.path;
  }
}
