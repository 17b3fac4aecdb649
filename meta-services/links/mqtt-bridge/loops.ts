/** Keeps a message from going round: between two bridges, two Tocsins, or a bridge and a broker that sends back what it is sent. */
import { elapsed, type Clock, type Headers } from '../../../sdk/internal.ts';
import { digestOf } from '../../../sdk/node/internal.ts';

const VIA = 'tocsin-via';
const MARK_LENGTH = 12;
const MAX_MARKS = 32;
const ECHO_WAIT = 60_000;
const MAX_ECHOES = 100_000;

/**
 * The marks that this broker leaves in a message's header as it crosses a bridge, one for each of its two topics. They
 * cover the body too, since a device may copy a request's user properties into its answer.
 */
export class Passage {
  private readonly marks: { local: string; remote: string };
  private readonly content: string;
  private readonly earlier: string[];

  constructor(
    broker: string,
    private readonly topics: { local: string; remote: string },
    body: Uint8Array,
    private readonly headers: Headers = {},
  ) {
    this.content = broker + digestOf(body);
    const markOf = (topic: string): string => digestOf(this.content + topic).slice(0, MARK_LENGTH);
    const local = markOf(topics.local);
    this.marks = { local, remote: topics.remote === topics.local ? local : markOf(topics.remote) };
    const via = headers[VIA];
    this.earlier = typeof via === 'string' ? via.split(' ') : [];
  }

  static isMarked({ headers }: { headers: Headers }): boolean {
    return VIA in headers;
  }

  /** What it is known by when it is sent back. RabbitMQ turns a topic's dots into slashes. */
  get echo(): string {
    return digestOf(this.content + this.topics.remote.replaceAll('.', '/'));
  }

  get hasCrossedBefore(): boolean {
    return this.earlier.includes(this.marks.local) || this.earlier.includes(this.marks.remote);
  }

  get markedHeaders(): Headers {
    const marks = new Set([...this.earlier, this.marks.local, this.marks.remote]);
    return { ...this.headers, [VIA]: [...marks].slice(-MAX_MARKS).join(' ') };
  }
}

/** MQTT 3.1.1 has neither headers nor No Local, so what is sent is remembered, and known when it comes back. */
export class Echoes {
  /** By mark, oldest first. */
  private readonly awaited = new Map<string, { count: number; since: number }>();

  constructor(private readonly clock: Clock) {}

  expect(mark: string): void {
    const { awaited } = this;
    const count = this.countOf(mark) + 1;
    awaited.delete(mark);
    awaited.set(mark, { count, since: elapsed(this.clock) });
    if (awaited.size > MAX_ECHOES) awaited.delete(awaited.keys().next().value!);
  }

  /** True if one was awaited. */
  take(mark: string): boolean {
    const count = this.countOf(mark);
    if (count > 1) this.awaited.get(mark)!.count--;
    else this.awaited.delete(mark);
    return count > 0;
  }

  clear(): void {
    this.awaited.clear();
  }

  /** One that never came must not take the place of a device's message later on. */
  private countOf(mark: string): number {
    const known = this.awaited.get(mark);
    return known && elapsed(this.clock) - known.since < ECHO_WAIT ? known.count : 0;
  }
}
