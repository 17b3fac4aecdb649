import {
  InputError,
  NotFoundError,
  asNumber,
  isRecord,
  stringifyJson,
  toText,
  type EventInit,
  type TocsinEvent,
  type Value,
} from '../../../sdk/internal.ts';
import { eventAt } from '../log/scan.ts';
import { Series } from './series.ts';
import { durationSetting } from '../../../sdk/internal.ts';
import type { Kernel } from '../kernel.ts';
import { detailOf, infoOf, readExpression } from './event-views.ts';
import type { CallsOf } from './handlers.ts';
import { searchHistory } from './history-search.ts';

type Parts = Pick<Kernel, 'adapters' | 'events' | 'openSession' | 'pipeline'>;

/** Once a list's whole bodies come to this, the rest of it has only previews. */
const MAX_LISTED_BYTES = 4 * 2 ** 20;
const LONGEST_LINE_NAME = 100;

function bytesOf(body: string, encoding: 'utf-8' | 'base64'): Uint8Array {
  if (encoding === 'base64' && /[^\w+/=\s-]/.test(body)) throw new InputError('The body is not base64.');
  return new Uint8Array(Buffer.from(body, encoding));
}

/** What an event that is sent again takes from the first, since no caller can give it. */
function takenFrom(original: TocsinEvent, { headers = {}, body }: EventInit, now: number): Partial<EventInit> {
  const { form, native, expires, arrival } = original;
  if (form === 'match') return {};
  // A protocol's own notes say again what the headers say, and would hide an edit of those.
  const isSame = stringifyJson(headers) === stringifyJson(original.headers);
  return {
    form: Buffer.compare(body!, original.body) ? undefined : form,
    // What a proxy has detected with the first, it has not with this one.
    native: isSame && isRecord(native) && !('detected' in native) ? native : undefined,
    expires: expires === Infinity ? undefined : now + expires - arrival,
  };
}

function readEvery(every: string): number {
  const { data, error } = durationSetting(every, '1ms').safeParse(every);
  if (error) throw new InputError(`every is wrong: ${error.issues[0]!.message}`);
  return data;
}

export function eventCalls(kernel: Parts): CallsOf<'events'> {
  const { pipeline } = kernel;
  const { traffic, engine } = pipeline;
  const reader = (text: string, what: string): ((event: TocsinEvent) => Value) =>
    engine.repository.compile(readExpression(text, what));

  return {
    async 'events.list'({ limit, bodies, ...choice }, caller) {
      const found: TocsinEvent[] = [];
      // One more than was asked for shows whether there are more.
      const searched = await searchHistory(
        kernel,
        choice,
        caller,
        limit + 1,
        (event) => found.push(event.keep()) <= limit,
      );
      const next = found.splice(limit).length ? found.at(-1)!.sequence : searched.next;
      let room = MAX_LISTED_BYTES;
      const fits = ({ size }: TocsinEvent): boolean => bodies !== undefined && size <= bodies && (room -= size) >= 0;
      const events = found.map((event) => (fits(event) ? detailOf : infoOf)(event, traffic));
      return {
        events: choice.order === 'oldest' ? events : events.reverse(),
        ...searched,
        more: next !== undefined,
        next,
      };
    },

    async 'events.series'({ value, by, every, limit, ...choice }, caller) {
      if (value === undefined && every === undefined)
        throw new InputError('Give a value to draw, or every to count events.');
      const valueOf = value === undefined ? () => 1 : reader(value, 'The value');
      const lineOf = by ? reader(by, 'by') : ({ topic }: TocsinEvent): Value => topic;
      const series = new Series(limit, every === undefined ? undefined : readEvery(every));
      const { next, ...searched } = await searchHistory(
        kernel,
        choice,
        caller,
        every ? undefined : limit + 1,
        (event) => {
          const number = Number(asNumber(valueOf(event)));
          return (
            !Number.isFinite(number) ||
            series.add(event.time, toText(lineOf(event)).slice(0, LONGEST_LINE_NAME), number)
          );
        },
      );
      const more = series.isFull || next !== undefined;
      return { points: series.finish(more, value === undefined), ...searched, more };
    },

    async 'events.get'({ sequence, format }, { rights }) {
      const whole = await eventAt(kernel.events, sequence);
      const event = whole && rights.see(whole);
      if (!event) throw new NotFoundError(`The event with sequence number ${sequence} is not in history.`);
      return detailOf(format ? kernel.adapters.converter(format)(event) : event, traffic);
    },

    async 'events.publish'({ topic, body, bodyEncoding, contentType, way, like, ...defaults }, { principal, rights }) {
      const session = kernel.openSession({ source: `console:${principal.name}`, principal });
      const payload = { topic, body: bytesOf(body, bodyEncoding), contentType };
      if (way) {
        const original = like === undefined ? undefined : await eventAt(kernel.events, like);
        const event = { ...defaults, ...payload, id: crypto.randomUUID() };
        await session[way]({
          ...event,
          ...(original && rights.mayRead(original) && takenFrom(original, event, pipeline.now())),
        });
        return { ids: [event.id] };
      }
      const { ids, saved } = session.publishPayload(payload, defaults);
      await saved;
      return { ids };
    },
  };
}
