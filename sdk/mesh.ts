import { UnavailableError } from './api/index.ts';
import { disposable, type Disposable } from '../engine/contracts/disposable.ts';

/** Plain data. A link that may not carry the topic of one of its `events` refuses the whole answer. */
export interface MeshAnswer {
  events?: readonly { topic: string }[];
}

/** `fields` is whatever another broker sent, so check it. Throw a `TocsinError` to refuse. */
export type MeshHandler = (fields: unknown, from: string) => MeshAnswer | Promise<MeshAnswer>;
export type MeshCarrier = (broker: string, subject: string, fields: object) => Promise<MeshAnswer>;

/** Lets a service ask its like at a linked broker, without knowing the link that carries the question. */
export class Mesh {
  private readonly handlers = new Map<string, MeshHandler>();
  private carrier: MeshCarrier | undefined;

  /** @param id This broker's, for as long as its data folder lasts. */
  constructor(readonly id: string) {}

  /** Answers the questions on a subject, until the result is disposed. */
  serve(subject: string, handler: MeshHandler): Disposable {
    this.handlers.set(subject, handler);
    return disposable(() => this.handlers.get(subject) === handler && this.handlers.delete(subject));
  }

  /** Asks a broker, which may be this one. After an `UnavailableError`, the question may or may not have arrived. */
  async ask<Answer extends MeshAnswer>(broker: string, subject: string, fields: object): Promise<Answer> {
    if (broker === this.id) return (await this.answer(subject, fields, broker)) as Answer;
    if (!this.carrier) throw new UnavailableError(`No link leads to the broker ${broker}.`);
    return (await this.carrier(broker, subject, fields)) as Answer;
  }

  /** For the link that joins brokers. It hands what arrives to {@link answer}. */
  carry(carrier: MeshCarrier): Disposable {
    this.carrier = carrier;
    return disposable(() => this.carrier === carrier && (this.carrier = undefined));
  }

  async answer(subject: string, fields: unknown, from: string): Promise<MeshAnswer> {
    const handler = this.handlers.get(subject);
    if (!handler) throw new UnavailableError(`No service of the broker ${this.id} answers for ${subject} now.`);
    return handler(fields, from);
  }
}
