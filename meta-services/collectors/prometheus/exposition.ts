/**
 * Prometheus's text format, and the samples of OpenMetrics. The official client library only writes it, and the one
 * package that reads it merges a histogram's series, losing their labels.
 */
import { InputError, fromEpoch, quote, shorten } from '../../../sdk/internal.ts';

const LONGEST_LINE = 65_536;
const QUOTED = String.raw`"((?:[^"\\]|\\.)*)"`;
const NAME = /[a-zA-Z_:][\w:]*[ \t]*/y;
/** A name that is not a plain word is in quotes, and a metric's then stands among its labels. */
const LABEL = new RegExp(
  String.raw`[ \t]*(?:([a-zA-Z_]\w*)|${QUOTED})[ \t]*(?:=[ \t]*${QUOTED}[ \t]*)?(?:,|(?=\}))`,
  'ys',
);
const END_OF_LABELS = /[ \t]*\}[ \t]*/y;
/** After a `#` comes an exemplar. */
const VALUE =
  /([+-]?(?:(?:\d+(?:\.\d*)?|\.\d+)(?:e[+-]?\d+)?|inf(?:inity)?|nan))(?:[ \t]+(-?\d+(?:\.\d+)?(?:e\+?\d+)?))?(?:[ \t]+#.*)?$/iy;

export interface Sample {
  name: string;
  labels: Map<string, string>;
  /** JSON has no NaN and no infinity. The one is null, and the other the largest number, which compares as it would. */
  value: number | null;
  time: number | undefined;
}

const unescaped = (text: string): string =>
  text.replace(/\\([\\"n])/g, (_, mark: string) => (mark === 'n' ? '\n' : mark));

function numberOf(text: string): number | null {
  const number = Number(text.replace(/inf.*/i, 'Infinity'));
  return Number.isNaN(number) ? null : Math.max(-Number.MAX_VALUE, Math.min(number, Number.MAX_VALUE));
}

/** Gives nothing for a comment or an empty line. Throws an `InputError`. */
export function readSample(text: string): Sample | undefined {
  const line = text.trim();
  if (!line || line.startsWith('#')) return undefined;
  if (line.length > LONGEST_LINE) throw new InputError(`It is longer than ${LONGEST_LINE} characters.`);
  let at = 0;
  function take(expression: RegExp): RegExpExecArray | null {
    expression.lastIndex = at;
    const found = expression.exec(line);
    if (found) at = expression.lastIndex;
    return found;
  }
  const wanted = (what: string): InputError =>
    new InputError(`Column ${at + 1} of ${quote(shorten(line, 80))} should have ${what}.`);

  let name = take(NAME)?.[0].trimEnd();
  const labels = new Map<string, string>();
  if (line[at] === '{') {
    for (at++; !take(END_OF_LABELS);) {
      const [, plain, quoted, value] = take(LABEL) ?? [];
      if (value !== undefined) labels.set(plain ?? unescaped(quoted!), unescaped(value));
      else if (quoted !== undefined && !name) name = unescaped(quoted);
      else throw wanted('a label, as in job="node"');
    }
  }
  if (!name) throw wanted("a metric's name");
  const [, value, time] = take(VALUE) ?? [];
  if (value === undefined) throw wanted('a number');
  return { name, labels, value: numberOf(value), time: time === undefined ? undefined : fromEpoch(Number(time)) };
}
