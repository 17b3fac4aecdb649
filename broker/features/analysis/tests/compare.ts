/** Holds the matches that came against those that a test expects. */
import { isRecord, parseJson, stringifyJson, type Data, type TriedMatch } from '../../../../sdk/internal.ts';
import type { Expected } from './format.ts';

export type Wanted = Expected & { time: number | undefined };

export interface Difference {
  /** Positions among those wanted, and among those that came. With both, the one is nearest to the other. */
  wanted?: number;
  got?: number;
}

function areEqual(a: unknown, b: unknown): boolean {
  if (Array.isArray(a))
    return Array.isArray(b) && a.length === b.length && a.every((item, at) => areEqual(item, b[at]));
  if (!isRecord(a) || !isRecord(b)) return stringifyJson(a) === stringifyJson(b);
  return Object.keys(a).length === Object.keys(b).length && hasAll(a, b);
}

const hasAll = (wanted: object, got: Record<string, Data>): boolean =>
  Object.entries(wanted).every(([name, value]) => Object.hasOwn(got, name) && areEqual(value, got[name]));

/** The value of a body that is JSON, and otherwise its text. */
export function valueOfBody(body: string): Data {
  try {
    return parseJson(body);
  } catch {
    return body;
  }
}

function actsSo(wanted: NonNullable<Expected['actions']>, { actions = [] }: TriedMatch): boolean {
  return (
    wanted.length === actions.length &&
    actions.every((got, at) => {
      const { publish = got.publish, call = got.call, body = got.body } = wanted[at]!;
      const hasBody = typeof body === 'string' ? body === got.body : areEqual(body, valueOfBody(got.body));
      return publish === got.publish && call === got.call && hasBody && !got.error;
    })
  );
}

/** The names of what a match has otherwise than it should. */
export function mismatchesOf(wanted: Wanted, got: TriedMatch): (keyof Expected)[] {
  const { time, key, fields, cleared, actions, topic, events } = wanted;
  const ids = got.events.map(({ id }) => id);
  const agrees: Record<keyof Expected, boolean> = {
    at: time === undefined || time === Date.parse(got.time),
    key: key === undefined || (key === null ? null : String(key)) === got.key,
    cleared: cleared === undefined || cleared === !!got.cleared,
    topic: topic === undefined || topic === got.topic,
    fields: !fields || hasAll(fields, got.fields),
    // An action that could not be done is a fault, whether or not the test names it.
    actions: actions ? actsSo(actions, got) : !got.actions?.some(({ error }) => error),
    events: events === undefined || (Array.isArray(events) ? areEqual(events.map(String), ids) : events === ids.length),
  };
  return (Object.keys(agrees) as (keyof Expected)[]).filter((name) => !agrees[name]);
}

const fits = (wanted: Wanted, got: TriedMatch): boolean => !mismatchesOf(wanted, got).length;

/** For each that came, the one that it is taken for. As many as can be are paired, by augmenting paths. */
function pair(wanted: Wanted[], got: TriedMatch[]): (number | undefined)[] {
  const partners: (number | undefined)[] = got.map(() => undefined);
  function place(index: number, tried: Set<number>): boolean {
    const candidates = (): number[] => [...got.keys()].filter((at) => !tried.has(at) && fits(wanted[index]!, got[at]!));
    const free = got.findIndex((each, at) => partners[at] === undefined && fits(wanted[index]!, each));
    const at = free >= 0 ? free : candidates().find((at) => !tried.has(at) && place(partners[at]!, tried.add(at)));
    if (at !== undefined) partners[at] = index;
    return at !== undefined;
  }
  for (const index of wanted.keys()) place(index, new Set());
  return partners;
}

/** Those of one time may come in any order. */
function agree(wanted: Wanted[], got: TriedMatch[]): boolean {
  if (wanted.length !== got.length) return false;
  for (let from = 0, to = 0; from < got.length; from = to) {
    while (got[to]?.time === got[from]!.time) to++;
    if (pair(wanted.slice(from, to), got.slice(from, to)).includes(undefined)) return false;
  }
  return true;
}

export function differencesOf(wanted: Wanted[], got: TriedMatch[]): Difference[] {
  if (agree(wanted, got)) return [];
  const partners = pair(wanted, got);
  const taken = new Set(partners);
  const surplus = new Set([...got.keys()].filter((at) => partners[at] === undefined));
  const differences: Difference[] = [...wanted.keys()]
    .filter((index) => !taken.has(index))
    .map((index) => {
      const distance = (at: number): number => mismatchesOf(wanted[index]!, got[at]!).length;
      const nearest = [...surplus].reduce<number | undefined>(
        (best, at) => (best === undefined || distance(at) < distance(best) ? at : best),
        undefined,
      );
      surplus.delete(nearest!);
      return { wanted: index, got: nearest };
    });
  differences.push(...[...surplus].map((at) => ({ got: at })));
  if (differences.length) return differences;
  // All of them came, in another order.
  const first = Math.max(
    0,
    got.findIndex((each, at) => !fits(wanted[at]!, each)),
  );
  return [{ wanted: first, got: first }];
}
