import fc from 'fast-check';
import { expect, test } from 'vitest';
import { pack, packEvents, unpackEvents } from '../../broker/cluster/packing.ts';
import { TocsinEvent } from '../../sdk/internal.ts';

const origin = { idPrefix: '', read: () => undefined };
const some = (...values) => fc.constantFrom(undefined, undefined, ...values);
const init = fc.record({
  topic: fc.constantFrom('a', 'b/\u{1f514}'),
  body: some(Uint8Array.of(0, 255), new Uint8Array()),
  data: some({ n: 2n ** 63n - 1n }),
  ...{ contentType: some('text/xml'), form: some('untyped'), time: some(5), priority: some(9), expires: some(7) },
  ...{ headers: some({ h: 1 }), untypedHeaders: some(true), retained: some(true), qos: some(0), native: some([1]) },
});

test('events come out of the stream as they went in, however alike their neighbours are', () => {
  fc.assert(
    fc.property(init, fc.array(fc.tuple(init, fc.nat(12)), { maxLength: 20 }), (first, changes) => {
      // Each differs from the one before in one thing at most.
      const inits = [first];
      for (const [other, field] of changes)
        inits.push({ ...inits.at(-1), ...Object.fromEntries([Object.entries(other)[field]]) });
      const bytes = packEvents(inits.map((each, n) => pack(each, 's', `e${n}`)));
      const events = new Array(inits.length);
      unpackEvents(bytes, { events, goesTo: [] }, { time: 100, sequence: inits.length }, origin);
      const direct = inits.map((each, n) => new TocsinEvent({ ...each, id: `e${n}` }, n + 1, 100, 's', origin));
      const facts = (event) => ({ ...event.toInit(), body: [...event.body], sequence: event.sequence });
      expect(events.map(facts)).toEqual(direct.map(facts));
    }),
  );
});
