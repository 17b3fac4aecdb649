import {
  bodyAsText,
  formatTime,
  sizeOfEvent,
  stringifyJson,
  type Clock,
  type EventInit,
  type Rejection,
} from '../../../sdk/internal.ts';

const MAX_KEPT = 1000;
const MAX_KEPT_BYTES = 4 * 2 ** 20;
const MAX_BODY = 65_536;
const MAX_TEXT = 1024;
const MAX_HEADERS = 4096;

type Kept = Omit<Rejection, 'time' | 'body' | 'bodyEncoding'> & { time: number; bytes: Uint8Array };

/** The events that were rejected last, in memory, for an operator to look at. */
export class Rejections {
  total = 0;
  private readonly kept: Kept[] = [];
  private bytes = 0;

  constructor(private readonly clock: Clock) {}

  add({ topic, body, data, contentType, headers }: EventInit, source: string, reason: string): void {
    const whole = body ?? new TextEncoder().encode(data === undefined ? '' : stringifyJson(data));
    const bytes = new Uint8Array(whole.subarray(0, MAX_BODY));
    const texts = {
      source: source.slice(0, MAX_TEXT),
      topic: topic.slice(0, MAX_TEXT),
      contentType: contentType?.slice(0, MAX_TEXT),
      headers: sizeOfEvent({ headers }) <= MAX_HEADERS ? headers : undefined,
    };
    this.total++;
    this.bytes += bytes.length;
    this.kept.push({ time: this.clock.now(), ...texts, reason, size: whole.length, bytes });
    while (this.kept.length > MAX_KEPT || this.bytes > MAX_KEPT_BYTES) this.bytes -= this.kept.shift()!.bytes.length;
  }

  count(wanted: (rejection: Kept) => boolean): number {
    return this.kept.filter(wanted).length;
  }

  newest(limit: number, wanted: (rejection: Kept) => boolean): Rejection[] {
    const chosen = this.kept.filter(wanted).slice(-limit);
    return chosen.map(({ time, bytes, ...rest }) => ({ time: formatTime(time), ...rest, ...bodyAsText(bytes) }));
  }
}
