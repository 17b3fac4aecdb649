import { eventPages, isWhole, lacksIn, type EventDetail, type Input, type Output } from '../sdk/api/index.ts';
import { parseDuration } from '../engine/language/index.ts';
import type { Connection } from './connection.ts';
import { say } from './output.ts';

/** Large bodies are fetched one by one, and handed on once they come to this. */
const MAX_BATCH_BYTES = 4 * 2 ** 20;

type Range = Pick<Input<'events.list'>, 'topic' | 'when' | 'from' | 'to' | 'after'>;

/** Reads a running broker's history in order, and says once what it lacks. */
export class PastEvents {
  /** The sequence number up to which it has read. */
  newest = 0;
  private readonly said = new Set<string>();

  constructor(private readonly broker: Connection) {}

  async *read({ from, to, ...choice }: Range): AsyncGenerator<EventDetail[]> {
    const { broker } = this;
    const now = Date.parse((await broker.call<Output<'broker.info'>>('/api/broker')).now);
    const range = { ...choice, from: fixed(from, now), to: fixed(to, now) };
    for await (const page of eventPages((input) => broker.call('/api/events', input), range)) {
      for (const note of lacksIn(page)) if (this.said.size < this.said.add(note).size) say(note);
      const batch: EventDetail[] = [];
      let bytes = 0;
      for (const event of page.events) {
        batch.push(isWhole(event) ? event : await broker.call(`/api/events/${event.sequence}`));
        if ((bytes += event.size) < MAX_BATCH_BYTES) continue;
        bytes = 0;
        yield batch.splice(0);
      }
      yield batch;
      this.newest = page.newest;
    }
  }
}

/** "2h" ago would be another time for each page. Anything else is for the broker to read, or to refuse. */
function fixed(moment: string | undefined, now: number): string | undefined {
  try {
    return moment && new Date(now - parseDuration(moment.replace(/^-/, ''))).toISOString();
  } catch {
    return moment;
  }
}
