/**
 * Reads a few fields of a JSON object without building the rest. The objects of one source nearly all have the same names
 * in the same order. So a regular expression is made for each such layout, which checks the whole text and picks out what
 * is wanted, in a third of the time of `JSON.parse`. A text that fits none is left to the parser, and nothing is guessed.
 */
import { isRecord, parseJson, readDigits, type Data, type Layout } from '../../engine/contracts/index.ts';

type Fields = Record<string, Data>;

/** Past these, a layout would seldom come again, and its expression would be slow to make. */
const [LONGEST_TEXT, MOST_VALUES, MOST_LAYOUTS] = [8192, 64, 8];
/** After each lesson it lets twice as many texts go by, up to this, so that a source with no order costs little. */
const MOST_BETWEEN_LESSONS = 4096;

/** Not U+FFFD, which may stand for a byte that the text could not give back. */
const PLAIN = String.raw`[^"\\\x00-\x1f\ufffd]*`;
const STRING = String.raw`"${PLAIN}(?:\\(?:["\\/bfnrt]|u[\da-fA-F]{4})${PLAIN})*"`;
const SCALAR = String.raw`(?:${STRING}|-?(?:0|[1-9]\d*)(?:\.\d+)?(?:[eE][+-]?\d+)?|true|false|null)`;
const LIST = String.raw`\[(?:${SCALAR}(?:, ?${SCALAR})*)?\]`;

const isScalar = (value: Data): boolean => typeof value !== 'object' || value === null;
const spell = (name: string): string =>
  JSON.stringify(name).replace(/[^\w"]/g, (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`);
const objectOf = (members: [string, string][]): string =>
  String.raw`\{${members.map(([name, value]) => `${spell(name)}: ?${value}`).join(', ?')}\}`;

/** The expression for each of its values. Undefined for a record that is not worth a layout. */
function membersOf(record: Fields, budget: { left: number }): [string, string][] | undefined {
  const members: [string, string][] = [];
  for (const [name, value] of Object.entries(record)) {
    const inner = isRecord(value) && membersOf(value, budget);
    const source = inner
      ? objectOf(inner)
      : isScalar(value)
        ? SCALAR
        : Array.isArray(value) && value.every(isScalar) && LIST;
    if (!source || --budget.left < 0 || name === '__proto__' || name.includes('\ufffd')) return undefined;
    members.push([name, source]);
  }
  return members;
}

/** A number of under 16 characters has no digit that a double would lose. */
function valueOf(text: string): Data {
  const isNumber = text.charCodeAt(0) <= 0x39 && text.length < 16 && text[0] !== '"';
  return isNumber ? (readDigits(text) ?? Number(text)) : parseJson(text);
}

class Skim implements Layout {
  readonly names: object;
  private wanted: string[] = [];
  /** A copy of this has room for all the wanted fields at once. */
  private blank: Fields = {};
  private expression!: RegExp;

  constructor(
    private readonly members: [name: string, source: string][],
    isWanted: (name: string) => boolean,
  ) {
    this.names = Object.fromEntries(members);
    this.compile(isWanted);
  }

  want(name: string): void {
    if (!this.wanted.includes(name)) this.compile((each) => each === name || this.wanted.includes(each));
  }

  read(text: string): Fields | undefined {
    const found = this.expression.exec(text);
    if (!found) return undefined;
    const { wanted } = this;
    const part = { ...this.blank };
    for (let at = 0; at < wanted.length; at++) part[wanted[at]!] = found[2 * at + 1] ?? valueOf(found[2 * at + 2]!);
    return part;
  }

  /** A wanted value has two groups: one for a string with no escape, and one for anything else. */
  private compile(isWanted: (name: string) => boolean): void {
    const wanted = this.members.map(([name]) => name).filter(isWanted);
    const capture = ([name, source]: [string, string]): [string, string] => {
      // If both ways took a plain text, one that fails near its end would be tried in each way for every field.
      return [name, wanted.includes(name) ? `(?:"(${PLAIN})"|(?!"${PLAIN}")(${source}))` : source];
    };
    this.expression = new RegExp(`^${objectOf(this.members.map(capture))}$`);
    this.wanted = wanted;
    this.blank = Object.fromEntries(wanted.map((name) => [name, null]));
  }
}

export class Skimmer {
  /** The last to fit is first. */
  private readonly skims: Skim[] = [];
  private patience = 1;
  private misses = 0;

  /** @param isWanted Which fields to read from the start. A layout also learns from what is asked of it. */
  constructor(private readonly isWanted: (name: string) => boolean = () => false) {}

  /** That of the text which was last read. */
  get layout(): Layout {
    return this.skims[0]!;
  }

  /** The wanted fields, if the text is valid JSON of a known layout. */
  read(text: string): Fields | undefined {
    const { skims } = this;
    for (let at = 0; at < skims.length && text.length <= LONGEST_TEXT; at++) {
      const part = skims[at]!.read(text);
      if (!part) continue;
      if (at) skims.unshift(skims.splice(at, 1)[0]!);
      return part;
    }
    return undefined;
  }

  /** To be told what the parser made of a text that {@link read} did not know. */
  learn(text: string, data: Data): void {
    if (++this.misses < this.patience) return;
    this.misses = 0;
    this.patience = Math.min(2 * this.patience, MOST_BETWEEN_LESSONS);
    const members = isRecord(data) && text.length <= LONGEST_TEXT && membersOf(data, { left: MOST_VALUES });
    const skim = members && new Skim(members, this.isWanted);
    // It may be spaced in a way that no layout allows.
    if (skim && skim.read(text) && this.skims.unshift(skim) > MOST_LAYOUTS) this.skims.pop();
  }
}
