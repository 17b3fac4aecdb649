import {
  Fit,
  Signal,
  InputError,
  quote,
  suggest,
  type TocsinEvent,
  TocsinError,
  UnreadableContent,
  mediaTypeOf,
  messageOf,
  type Content,
  type EventInit,
  type Payload,
  type Running,
  type ServiceRegistry,
} from '../../../sdk/internal.ts';

/** Reads each body with the running adapter that it suits best. */
export class Adapters {
  /** Emitted with what an adapter threw that was no refusal. */
  readonly fault = new Signal<unknown>();
  /** By an adapter's id. Each count is in an object, so that raising it takes one look-up. */
  private readonly reads = new Map<string, { count: number }>();
  private readonly converted = new WeakMap<object, { from?: TocsinEvent; to?: TocsinEvent }>();

  constructor(private readonly services: ServiceRegistry) {}

  /** Never throws: a body that cannot be read has no fields, and is still routed by topic. */
  read(payload: Payload): Content {
    const mediaType = mediaTypeOf(payload.contentType);
    try {
      const adapter = this.choose(payload, mediaType);
      if (adapter) (this.reads.get(adapter.id) ?? this.reads.set(adapter.id, { count: 0 }).get(adapter.id)!).count++;
      return adapter?.instance.read(payload, mediaType) ?? new UnreadableContent('No running adapter reads this body.');
    } catch (error) {
      if (!(error instanceof TocsinError)) this.fault.emit(error);
      return new UnreadableContent(messageOf(error));
    }
  }

  bodiesReadBy(id: string): number {
    return this.reads.get(id)?.count ?? 0;
  }

  /** The events in a body. Throws if its adapter finds it wrong. */
  unpack(payload: Payload): EventInit[] {
    const mediaType = mediaTypeOf(payload.contentType);
    const adapter = this.choose(payload, mediaType);
    const { topic, body, contentType } = payload;
    try {
      const events = adapter?.instance.unpack?.(payload, mediaType) ?? [{ topic, body, contentType }];
      if (topic || events.every((event) => event.topic)) return events;
      const cause = adapter ? `${adapter.id} finds none in the body` : 'no running adapter reads the body';
      throw new InputError(`No topic was given, and ${cause}. Give one, such as plant/temp.`);
    } catch (error) {
      if (error instanceof TocsinError) throw error;
      this.fault.emit(error);
      throw new TocsinError(`${adapter!.id} could not read the body: ${messageOf(error)}`);
    }
  }

  converter(format: string): (event: TocsinEvent) => TocsinEvent {
    const writers = this.services.running('adapter').flatMap(({ instance }) => instance.writer ?? []);
    const writer = writers.find((each) => each.format === format.toLowerCase());
    if (!writer)
      throw new InputError(
        `Events cannot be given as ${quote(format)}. ${suggest(
          format,
          writers.map((each) => each.format),
        )}`,
      );
    // All the receivers of an event get it one after another, so remembering the last is enough.
    const last = this.converted.get(writer) ?? {};
    this.converted.set(writer, last);
    return (event) => {
      if (last.from === event) return last.to!;
      const written = event.content instanceof UnreadableContent ? undefined : writer.write(event);
      last.from = event;
      return (last.to = written ? event.with({ ...written, form: undefined }) : event);
    };
  }

  private choose(payload: Payload, mediaType: string): Running<'adapter'> | undefined {
    let best: Running<'adapter'> | undefined;
    let bestFit: number = Fit.none;
    for (const adapter of this.services.running('adapter')) {
      const fit = adapter.instance.fit(payload, mediaType);
      if (fit <= bestFit) continue;
      best = adapter;
      bestFit = fit;
    }
    return best;
  }
}
