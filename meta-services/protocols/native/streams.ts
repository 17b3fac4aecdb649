import type { BrokerContext, Counter, Storage } from '../../../sdk/internal.ts';
import type { Settings } from './settings.ts';

const COLLECTION = 'streams';

interface Place {
  through: number;
  heard: number;
}

/** How far each publisher's numbered items have been taken. A place is written in the turn of its items, and so with them. */
export class Streams {
  private readonly storage: Storage;
  private readonly forgotten: Counter;
  /** The longest unheard first. */
  private places = new Map<string, Place>();

  constructor(private readonly context: BrokerContext<Settings>) {
    this.storage = context.broker.storage;
    this.forgotten = context.counter('forgotten_streams', 'Publishers whose place was forgotten at the bound');
  }

  async load(): Promise<void> {
    const stored = [...(await this.storage.list<Place>(COLLECTION))];
    this.places = new Map(stored.sort(([, a], [, b]) => a.heard - b.heard));
  }

  through(key: string): number {
    return this.places.get(key)?.through ?? 0;
  }

  move(key: string, through: number): void {
    const place = { through, heard: this.context.clock.now() };
    this.places.delete(key);
    this.places.set(key, place);
    this.storage.put(COLLECTION, key, place);
    if (this.places.size <= this.context.settings.maxStreams) return;
    this.forget(this.places.keys().next().value!);
    this.forgotten.add();
  }

  forget(key: string): void {
    if (this.places.delete(key)) this.storage.delete(COLLECTION, key);
  }
}
