import {
  Fit,
  TocsinError,
  UnreadableContent,
  mediaTypeOf,
  messageOf,
  type Content,
  type EventInit,
  type Payload,
  type Running,
  type ServiceRegistry,
} from '../sdk/index.ts';

/** Reads each body with the running adapter that it suits best. */
export class Adapters {
  constructor(private readonly services: ServiceRegistry) {}

  /** Never throws: a body that cannot be read has no fields, and is still routed by topic. */
  read(payload: Payload): Content {
    const mediaType = mediaTypeOf(payload.contentType);
    try {
      const adapter = this.choose(payload, mediaType);
      return adapter?.instance.read(payload, mediaType) ?? new UnreadableContent('No running adapter reads this body.');
    } catch (error) {
      return new UnreadableContent(messageOf(error));
    }
  }

  /** The events in a body. Throws if its adapter finds it wrong. */
  unpack(payload: Payload): EventInit[] {
    const mediaType = mediaTypeOf(payload.contentType);
    const adapter = this.choose(payload, mediaType);
    const { topic, body, contentType } = payload;
    try {
      return adapter?.instance.unpack?.(payload, mediaType) ?? [{ topic, body, contentType }];
    } catch (error) {
      throw error instanceof TocsinError
        ? error
        : new TocsinError(`${adapter!.id} could not read the body: ${messageOf(error)}`);
    }
  }

  private choose(payload: Payload, mediaType: string): Running<'adapter'> | undefined {
    let best: Running<'adapter'> | undefined;
    let bestFit: number = Fit.none;
    for (const adapter of this.services.running('adapter')) {
      const fit = adapter.instance.fit(payload, mediaType);
      if (fit > bestFit) [best, bestFit] = [adapter, fit];
    }
    return best;
  }
}
