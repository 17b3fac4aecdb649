import {
  bodyAsText,
  formatTime,
  fromBase64,
  sizeOfEvent,
  stringifyJson,
  toBase64,
  type Clock,
  type Disposable,
  type EventInit,
  type Rejection,
} from '../../../sdk/internal.ts';
import type { Store } from '../store/store.ts';

const REJECTIONS = 'rejections';
const MAX_KEPT = 1000;
const MAX_KEPT_BYTES = 4 * 2 ** 20;
const MAX_BODY = 65_536;
const MAX_TEXT = 1024;
const MAX_HEADERS = 4096;

type Kept = Omit<Rejection, 'time' | 'body' | 'bodyEncoding'> & { time: number; bytes: Uint8Array };
type Note = Omit<Kept, 'bytes'> & { base64: string };

/** Oldest first, each with its number. */
async function readFrom(store: Store): Promise<[number, Kept][]> {
  const entries = await store.read(REJECTIONS, { newestFirst: true, maxCount: MAX_KEPT, maxBytes: Infinity });
  return entries.reverse().map(({ position, note }) => {
    const { base64, ...rest } = note as Note;
    return [position, { ...rest, bytes: fromBase64(base64) }];
  });
}

/** The events that were rejected last, for an operator to look at. Each is stored under its number, so the newest tells the total. */
export class Rejections implements Disposable {
  total = 0;
  private readonly kept: Kept[] = [];
  private bytes = 0;

  private storedThrough = 0;
  private isSaving = false;

  private constructor(
    private readonly clock: Clock,
    private readonly store: Store,
  ) {}

  static async load(clock: Clock, store: Store): Promise<Rejections> {
    const rejections = new Rejections(clock, store);
    for (const [position, rejection] of await readFrom(store)) {
      rejections.keep(rejection);
      rejections.total = rejections.storedThrough = position;
    }
    return rejections;
  }

  /** For a cluster's steward: takes those that came into the shared store with a move or an upgrade. */
  async takeFrom(shared: Store): Promise<void> {
    const moved = await readFrom(shared);
    if (!moved.length) return;
    for (const [, rejection] of moved) this.keep(rejection);
    this.total += moved.length;
    this.write();
    this.store.whenSaved(() => shared.truncate(REJECTIONS));
  }

  add(event: EventInit, source: string, reason: string, way?: Rejection['way']): void {
    const { topic, body, data, contentType, headers, priority, retained, qos, untypedHeaders } = event;
    const sending = { way, priority: Number.isFinite(priority) ? priority : undefined, retained, qos, untypedHeaders };
    const whole = body ?? new TextEncoder().encode(data === undefined ? '' : stringifyJson(data));
    const bytes = new Uint8Array(whole.subarray(0, MAX_BODY));
    const texts = {
      source: source.slice(0, MAX_TEXT),
      topic: topic.slice(0, MAX_TEXT),
      contentType: contentType?.slice(0, MAX_TEXT),
      headers: sizeOfEvent({ headers }) <= MAX_HEADERS ? headers : undefined,
    };
    this.total++;
    this.keep({ time: this.clock.now(), ...texts, ...sending, reason, size: whole.length, bytes });
  }

  /**
   * Called once a second. Of a flood only those that are still kept are written, and nothing more until the disk has
   * taken them.
   */
  save(): void {
    if (!this.isSaving && !this.store.failure) this.write();
  }

  dispose(): void {
    this.write();
  }

  count(wanted: (rejection: Kept) => boolean): number {
    return this.kept.filter(wanted).length;
  }

  newest(limit: number, wanted: (rejection: Kept) => boolean): Rejection[] {
    const chosen = this.kept.filter(wanted).slice(-limit);
    return chosen.map(({ time, bytes, ...rest }) => ({ time: formatTime(time), ...rest, ...bodyAsText(bytes) }));
  }

  private keep(rejection: Kept): void {
    this.bytes += rejection.bytes.length;
    this.kept.push(rejection);
    while (this.kept.length > MAX_KEPT || this.bytes > MAX_KEPT_BYTES) this.bytes -= this.kept.shift()!.bytes.length;
  }

  private write(): void {
    const { store, kept, total, storedThrough } = this;
    if (total === storedThrough) return;
    const forgotten = total - kept.length;
    store.truncate(REJECTIONS, forgotten);
    for (let position = Math.max(forgotten, storedThrough) + 1; position <= total; position++) {
      const { bytes, ...rest } = kept[position - forgotten - 1]!;
      store.append(REJECTIONS, { position, note: { ...rest, base64: toBase64(bytes) } });
    }
    this.storedThrough = total;
    this.isSaving = true;
    store.whenSaved(() => (this.isSaving = false));
  }
}
