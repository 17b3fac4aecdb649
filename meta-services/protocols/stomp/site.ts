import type { BrokerContext, Counter } from '../../../sdk/internal.ts';
import { readDestination, remembering } from './destination.ts';
import { Durables } from './durables.ts';
import type { Version } from './frame.ts';
import { MessageWriter } from './message.ts';
import type { FrameLimits } from './reader.ts';
import type { Settings } from './settings.ts';

/** What all the connections of one running service share. */
export class Site {
  readonly destination = remembering(readDestination);
  readonly durables: Durables;
  readonly frameLimits: FrameLimits;
  readonly errors: Counter;
  readonly lateAcknowledgements: Counter;
  /** How many have been let in. */
  connections = 0;
  isStopped = false;
  private readonly writers = new Map<string, MessageWriter>();

  constructor(readonly context: BrokerContext<Settings>) {
    const { maxHeaders, maxHeaderBytes } = context.settings;
    this.durables = new Durables(context);
    this.frameLimits = { maxHeaders, maxHeaderBytes, maxBodyBytes: context.broker.limits.maxEventBytes };
    this.errors = context.counter('errors', 'Connections closed with an ERROR frame');
    this.lateAcknowledgements = context.counter(
      'late_acknowledgements',
      'ACK and NACK frames for what was no longer owed',
    );
  }

  writerFor(version: Version, format: string | undefined): MessageWriter {
    // Asked each time, because it refuses a format whose adapter has stopped since.
    const convert = format === undefined ? undefined : this.context.broker.converter(format);
    const key = `${version} ${format ?? ''}`;
    if (!this.writers.has(key)) this.writers.set(key, new MessageWriter(version, convert));
    return this.writers.get(key)!;
  }

  dispose(): void {
    this.isStopped = true;
  }
}
