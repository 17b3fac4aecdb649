import {
  LimitError,
  UnavailableError,
  messageOf,
  parseJson,
  type BrokerAccess,
  type EventInit,
  type Session,
  type TocsinEvent,
} from '../../../sdk/internal.ts';
import type { Batch, Carried, Parcel, Trail } from './shapes.ts';

const MARKS = 'marks';
const MAX_STREAMS = 100_000;
/** A match holds its events' data, and those may be matches. */
const MAX_DEPTH = 1000;

/**
 * The last position, and the latest arrival. A broker that is restored from a backup uses positions again, and only their
 * arrival tells its new events from repeats.
 */
type Mark = readonly [position: number, arrival: number];

export const initOf = ({ body, bodyEncoding, ...rest }: Carried): EventInit & { body: Buffer } => ({
  ...rest,
  body: Buffer.from(body, bodyEncoding),
});

/**
 * Publishes what other brokers send to this one, each event once. It notes how far each stream has come in the turn in
 * which it publishes, so both reach the disk together, and whatever comes again, by any way, is known.
 */
export class StreamReceiver {
  published = 0;
  private arriving: { source: string; trail: Trail } | undefined;

  static async open(broker: BrokerAccess, session: Session): Promise<StreamReceiver> {
    return new StreamReceiver(broker, session, await broker.storage.list<Mark[]>(MARKS));
  }

  private constructor(
    private readonly broker: BrokerAccess,
    private readonly session: Session,
    /** For each stream, by priority. */
    private readonly marks: Map<string, Mark[]>,
  ) {}

  /** For an event that is being published now. It has a `via` if it came over a link. */
  trailOf(event: TocsinEvent): Trail | undefined {
    const { arriving } = this;
    return arriving && (event.source === arriving.source ? arriving.trail : { crossings: arriving.trail.crossings });
  }

  async take(origin: string, { stream, parcels }: Batch): Promise<void> {
    const { marks, broker } = this;
    const key = `${origin}/${stream}`;
    if (!marks.has(key) && marks.size >= MAX_STREAMS) throw new LimitError('Too many rules lead to this broker.');
    const mark = [...(marks.get(key) ?? new Array<Mark>(10).fill([0, 0]))];
    try {
      for (const parcel of parcels) {
        const { priority, arrival } = parcel.event;
        const [position, latest] = mark[priority]!;
        if (parcel.position <= position && arrival <= latest) continue;
        this.publish(origin, parcel);
        mark[priority] = [parcel.position, Math.max(latest, arrival)];
      }
    } finally {
      marks.set(key, mark);
      broker.storage.put(MARKS, key, mark);
    }
    await broker.storage.saved();
  }

  private publish(origin: string, { event, trail: { via = [], altered, crossings = 0 } = {} }: Parcel): void {
    const init = initOf(event);
    try {
      if (init.topic.startsWith('$')) throw new Error("Topics that start with $ are each broker's own.");
      if (init.form) parseJson(init.body.toString(), MAX_DEPTH);
    } catch (error) {
      return this.session.reject(init, messageOf(error));
    }
    this.arriving = { source: event.source, trail: { via: [...via, origin], altered, crossings: crossings + 1 } };
    try {
      // The whole batch waits for the disk, and fails with it.
      this.session.publish(init)?.catch(() => undefined);
      this.published++;
    } catch (error) {
      // Any other refusal is the event's own fault, and it is among the rejected events.
      if (error instanceof UnavailableError) throw error;
    } finally {
      this.arriving = undefined;
    }
  }
}
