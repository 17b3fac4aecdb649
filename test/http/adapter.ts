import fc from 'fast-check';
import { expect } from 'vitest';
import { InputError, mediaTypeOf, stringifyJson, type Adapter, type Factory } from '../../sdk/internal.ts';

export const bytes = (body: string | Uint8Array | number[]) =>
  typeof body === 'string' ? new TextEncoder().encode(body) : Uint8Array.from(body);

/** An adapter on its own, with methods that take a body and a content type. */
export async function startAdapter(factory: Factory, settings = {}) {
  const adapter = (await factory.start({ settings: factory.manifest.settings?.parse(settings) } as never)) as Adapter;
  const on =
    <Method extends 'fit' | 'read' | 'unpack'>(method: Method) =>
    (body: Parameters<typeof bytes>[0], contentType?: string, rest = {}) =>
      adapter[method]!({ topic: 't', body: bytes(body), contentType, ...rest }, mediaTypeOf(contentType)) as ReturnType<
        NonNullable<Adapter[Method]>
      >;
  return { fit: on('fit'), read: on('read'), unpack: on('unpack') };
}

/** Good bodies with a few bytes changed, added or cut off, which reach further into a reader than noise does; and noise. */
export function damaged(samples: fc.Arbitrary<Uint8Array>) {
  const edit = fc.record({ at: fc.nat(), drop: fc.nat(2), add: fc.array(fc.nat(255), { maxLength: 2 }) });
  const edited = fc.tuple(samples, fc.array(edit, { maxLength: 3 })).map(([sample, edits]) => {
    const body = [...sample];
    for (const { at, drop, add } of edits) body.splice(at % (body.length + 1), drop, ...add);
    return bytes(body);
  });
  return fc.oneof({ weight: 4, arbitrary: edited }, { weight: 1, arbitrary: fc.uint8Array() });
}

/** Whatever comes in, an adapter gives data that can be written as JSON, or an `InputError`. */
export function expectNoCrash(
  adapter: Awaited<ReturnType<typeof startAdapter>>,
  ...given: [Uint8Array, string?, object?]
) {
  if (adapter.fit(...given) === 0) return;
  for (const run of [() => adapter.read(...given).data, () => adapter.unpack(...given).map(({ data }) => data)]) {
    let written;
    try {
      written = stringifyJson(run());
    } catch (error) {
      expect(error).toBeInstanceOf(InputError);
      continue;
    }
    expect(() => JSON.parse(written)).not.toThrow();
  }
}

export const FUZZ = { numRuns: 4 * fc.readConfigureGlobal().numRuns! };
