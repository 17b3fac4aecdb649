import { EventCheck } from '../../broker/kernel/publish/check-event.ts';
import {
  InputError,
  MAX_JSON_DEPTH,
  TocsinEvent,
  TooLargeError,
  eventOfFields,
  messageOf,
  parseJson,
  stringifyJson,
  systemClock,
  type Assembly,
  type EventFields,
  type EventInit,
  type ProxyReport,
} from '../../sdk/internal.ts';
import { writeEvent, type Publication } from '../events.ts';
import type { Parts } from '../parts.ts';
import { abortable, deferred } from '../waiting.ts';
import { Detectors } from './detectors.ts';
import type { StateStore } from './state-store.ts';
import { SendQueue, type Entry, type Item } from './send-queue.ts';
import { Wants } from './wants.ts';

/** The broker closes a connection for a message that is nested deeper than it reads, and an item is inside one. */
const MAX_ITEM_DEPTH = MAX_JSON_DEPTH - 1;
/** A loop of events that nobody wants would otherwise never let the client hear that somebody now does. */
const EVENTS_PER_BREATH = 1024;

export interface PublishOptions {
  /** Resolve only when the broker has taken the event, or nobody wants it; and reject if the broker refuses it. */
  confirm?: boolean;
  /** Ends the waiting. An event that was stored is still sent. */
  signal?: AbortSignal;
}

/** The item as the broker will read it, and so safe from what the program does to its own objects afterwards. */
function copyOf(item: Item): Item {
  try {
    return parseJson(stringifyJson(item), MAX_ITEM_DEPTH) as Item;
  } catch (error) {
    throw new InputError(`The ${item.event ? 'event' : 'match'} cannot be sent as JSON: ${messageOf(error)}.`);
  }
}

/** The publisher proxy: it detects what it was given to detect, and sends only what someone wants. */
export class Publisher {
  readonly sendQueue: SendQueue;
  readonly detectors: Detectors;
  private readonly wants: Wants;
  private readonly limits = { maxEventBytes: Infinity, maxRequestBytes: Infinity };
  private readonly check = new EventCheck(this.limits);
  private seen = 0;
  /** Of events, over all the runs of a program that has a store. */
  private sequence: number;
  private wasAssembled: boolean;
  /** The last assembly that it had, to go on with until the broker is back. */
  readonly storedAssembly: Assembly | undefined;

  constructor(
    private readonly parts: Parts,
    private readonly stateStore: StateStore,
    bounds: { maxWaiting: number; maxWaitingBytes: number },
  ) {
    [this.sequence = 0] = stateStore.take<number>('sequence');
    [this.storedAssembly] = stateStore.take<Assembly>('assembly');
    this.wasAssembled = this.storedAssembly !== undefined;
    this.wants = new Wants(parts);
    this.sendQueue = new SendQueue(parts, stateStore, { ...bounds, isWanted: (entry) => this.isWanted(entry) });
    const commit = (): void => void this.sendQueue.commit().catch(parts.onError);
    this.detectors = new Detectors(parts, stateStore, {
      found: (finding) => void this.sendQueue.add({ finding }),
      woke: commit,
    });
    stateStore.collecting.listen(() => stateStore.put('sequence', this.sequence));
    parts.assembler.changed.listen((assembly) => {
      this.follow(assembly);
      commit();
    });
  }

  get counts(): Omit<ProxyReport, 'services' | 'subscriptions'> {
    return { seen: this.seen, ...this.sendQueue.counts, waiting: this.sendQueue.entries.length };
  }

  /** Counts an event that the program's own filters held back. */
  skip(): void {
    this.seen++;
    this.sendQueue.counts.spared++;
    this.parts.changed();
  }

  /** All that decides the order happens before the first `await`. */
  async publish(publication: Publication, { confirm, signal }: PublishOptions = {}): Promise<void> {
    const { sendQueue, parts } = this;
    const { connection } = parts;
    signal?.throwIfAborted();
    if (connection.state === 'closed') throw connection.reason!;
    const item = copyOf({ event: writeEvent(publication, parts.clock.now()) });
    const init = eventOfFields(item.event!);
    this.check.check(init);
    sendQueue.refuseIfFull();
    const seen = ++this.seen;
    parts.changed();

    const event = this.prepare(item, init);
    // Offline it keeps everything, since what is wanted may have changed by the time that it is back.
    const isOnline = connection.state === 'online';
    const entry = isOnline && !this.wants.has(event, item.detected) ? undefined : sendQueue.add(item);
    if (entry) Object.assign(entry, { isWanted: isOnline, answer: confirm ? deferred() : undefined });
    else sendQueue.counts.spared++;
    if (item.detected) this.detectors.accept(event, item.detected);

    if (entry || item.detected) await abortable(sendQueue.commit(), signal);
    if (entry?.answer) await abortable(entry.answer.promise, signal);
    if (sendQueue.isCrowded)
      await abortable(
        sendQueue.until(() => !sendQueue.isCrowded),
        signal,
      );
    if (seen % EVENTS_PER_BREATH === 0) await new Promise<void>((resume) => systemClock.after(0, resume));
  }

  async close(): Promise<void> {
    this.sendQueue.dispose();
    this.detectors.dispose();
    this.wants.dispose();
    await this.stateStore.close();
  }

  /** Notes in the item which subscriptions will see it here, and gives it as an event. */
  private prepare(item: Item, init: EventInit): TocsinEvent {
    const detected = this.detectors.reading(init.topic);
    const sequence = ++this.sequence;
    if (detected.length) {
      item.detected = detected;
      // A match names its events, and one that is also sent must have the same id at the broker.
      init.id = item.event!.eventId ??= `${this.sendQueue.stream.slice(0, 10)}-${sequence}`;
    }
    return this.eventOf(init, sequence);
  }

  private eventOf(init: EventInit, sequence = 0): TocsinEvent {
    const { connection, assembler } = this.parts;
    return new TocsinEvent(init, sequence, this.detectors.now(), connection.source, assembler.origin);
  }

  private follow(assembly: Assembly): void {
    this.limits.maxEventBytes = assembly.maxEventBytes;
    this.stateStore.put('assembly', assembly);
    this.detectors.follow(assembly);
    if (this.wasAssembled) return;
    this.wasAssembled = true;
    // What was published before it ever met the broker may begin a match that later events complete.
    for (const entry of [...this.sendQueue.entries]) {
      const event = this.prepare(entry.item, eventOfFields(entry.item.event as EventFields));
      if (!entry.item.detected) continue;
      this.sendQueue.rewrite(entry);
      this.detectors.accept(event, entry.item.detected);
    }
  }

  private isWanted({ item, size, isWanted }: Entry): boolean {
    const most = 2 * this.limits.maxEventBytes + 60_000;
    if (size > most)
      throw new TooLargeError(`An event or a match of ${size} bytes was not sent: the broker takes ${most} at most.`);
    if (!item.event) return copyOf(item) !== undefined;
    return isWanted || this.wants.has(this.eventOf(eventOfFields(item.event)), item.detected);
  }
}
