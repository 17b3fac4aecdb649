import { InputError, NotFoundError, asNumber, toText, type TocsinEvent, type Value } from '../../../sdk/internal.ts';
import { searchArchive } from '../extension.ts';
import type { Kernel } from '../kernel.ts';
import { detailOf, infoOf, readExpression } from './event-views.ts';
import type { CallsOf } from './handlers.ts';
import { searchHistory } from './history-search.ts';

type Parts = Pick<Kernel, 'adapters' | 'extensions' | 'identity' | 'openSession' | 'pipeline'>;

/** Once a list's whole bodies come to this, the rest of it has only previews. */
const MAX_LISTED_BYTES = 4 * 2 ** 20;
const LONGEST_LINE_NAME = 100;

function bytesOf(body: string, encoding: 'utf-8' | 'base64'): Uint8Array {
  if (encoding === 'base64' && /[^\w+/=\s-]/.test(body)) throw new InputError('The body is not base64.');
  return new Uint8Array(Buffer.from(body, encoding));
}

export function eventCalls(kernel: Parts): CallsOf<'events'> {
  const { pipeline, extensions } = kernel;
  const { traffic, history, engine } = pipeline;
  const reader = (text: string, what: string): ((event: TocsinEvent) => Value) =>
    engine.repository.compile(readExpression(text, what));

  return {
    async 'events.list'({ limit, bodies, ...choice }, caller) {
      // One more than was asked for shows whether there are more.
      const { found, newest } = await searchHistory(kernel, { ...choice, limit: limit + 1 }, caller);
      let room = MAX_LISTED_BYTES;
      const fits = ({ size }: TocsinEvent): boolean => bodies !== undefined && size <= bodies && (room -= size) >= 0;
      const events = found.slice(0, limit).map((event) => (fits(event) ? detailOf : infoOf)(event, traffic));
      return { events: events.reverse(), more: found.length > limit, newest, forgotten: history.forgottenThrough };
    },

    async 'events.series'({ value, by, ...choice }, caller) {
      const valueOf = reader(value, 'The value');
      const lineOf = by ? reader(by, 'by') : ({ topic }: TocsinEvent): Value => topic;
      const numberOf = (event: TocsinEvent): number => Number(asNumber(valueOf(event)));
      const { found, newest } = await searchHistory(kernel, choice, caller, (event) =>
        Number.isFinite(numberOf(event)),
      );
      const points = found.reverse().map((event) => ({
        time: event.time,
        value: numberOf(event),
        line: toText(lineOf(event)).slice(0, LONGEST_LINE_NAME),
      }));
      return { points, newest };
    },

    async 'events.get'({ sequence, format }, { rights }) {
      const range = { after: sequence - 1, before: sequence + 1, limit: 1, now: pipeline.now() };
      const whole = history.get(sequence) ?? (await searchArchive(extensions, range, () => true))[0];
      const event = whole && rights.see(whole);
      if (!event) {
        throw new NotFoundError(
          `The event with sequence number ${sequence} is not in history, which keeps only the newest.`,
        );
      }
      return detailOf(format ? kernel.adapters.converter(format)(event) : event, traffic);
    },

    async 'events.publish'({ topic, body, bodyEncoding, contentType, ...defaults }, { principal }) {
      const session = kernel.openSession({ source: `console:${principal.name}`, principal });
      const payload = { topic, body: bytesOf(body, bodyEncoding), contentType };
      const { ids, saved } = session.publishPayload(payload, defaults);
      await saved;
      return { ids };
    },
  };
}
