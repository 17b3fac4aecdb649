import type { Pipeline } from '../pipeline.ts';
import type { Adapters } from '../publish/adapters.ts';
import {
  InputError,
  disposable,
  quote,
  topicFilterFault,
  type Disposable,
  type EventInit,
  type Interest,
  type Payload,
  type Session,
  type SessionInfo,
} from '../sdk/index.ts';

export interface SessionSurroundings {
  pipeline: Pipeline;
  adapters: Adapters;
}

export function checkTopicFilter(topic: string): void {
  const fault = topicFilterFault(topic);
  if (fault) throw new InputError(`The topic ${quote(topic)} ${fault}.`);
}

export class BrokerSession implements Session {
  private readonly interests = new Set<Disposable>();

  constructor(
    readonly info: SessionInfo,
    private readonly around: SessionSurroundings,
    private readonly closed: () => void = () => undefined,
  ) {
    if (info.simulated) around.pipeline.traffic.markSimulated(info.source);
  }

  publish(event: EventInit): Promise<void> | undefined {
    this.admit(event);
    return this.around.pipeline.publish(event, this.info.source);
  }

  publishPayload(payload: Payload, defaults: Partial<EventInit> = {}): { ids: string[]; saved?: Promise<void> } {
    const { pipeline, adapters } = this.around;
    const given = (event: EventInit): object =>
      Object.fromEntries(Object.entries(event).filter(([, value]) => value !== undefined));
    const events = adapters.unpack(payload).map((event) => ({ ...defaults, ...given(event) }) as EventInit);
    for (const event of events) {
      this.admit(event);
      if (events.length > 1) pipeline.refuseIfUnsafe(pipeline.createEvent(event, this.info.source));
    }
    const ids: string[] = [];
    let saved: Promise<void> | undefined;
    for (const event of events) saved = pipeline.publish(event, this.info.source, ({ id }) => ids.push(id)) ?? saved;
    return { ids, saved };
  }

  subscribe(interest: Interest): Disposable {
    checkTopicFilter(interest.topic);
    const route = this.around.pipeline.receivers.add(interest);
    this.interests.add(route);
    return disposable(() => {
      route.dispose();
      this.interests.delete(route);
    });
  }

  dispose(): void {
    for (const route of this.interests) route.dispose();
    this.interests.clear();
    this.closed();
  }

  private admit(event: EventInit): void {
    if (this.info.simulated && event.source) this.around.pipeline.traffic.markSimulated(event.source);
    this.around.pipeline.check.check(event);
  }
}
