/** The texts that a regular expression spells out, and that whatever it finds must therefore hold. */

const FLAGS = String.raw`\(\?[a-zA-Z-]*\)`;
const OPENING = String.raw`\((?:\?(?:[a-zA-Z-]*:|P?<\w+>))?`;
const CLASS = String.raw`\[\^?\]?(?:\[:\^?\w+:\]|\\[^]|[^\]])*\]`;
const COUNT = String.raw`[*+?]|\{\d+(?:,\d*)?\}`;
const TOKEN = new RegExp(String.raw`(${FLAGS})|(${OPENING})|(${COUNT})|${CLASS}|\\[^]|[^]`, 'gu');
/** What follows such an escape belongs to it. */
const LONG_ESCAPE = /\\[QxpP\d]/;
const ITSELF = /^(?:\\[^\p{L}\p{N}]|[^\\.^$]$)/u;
const MOST_CHOICES = 16;

/** One way of matching, as the texts that it needs. */
type Runs = string[];

const shortestLongest = (choices: Runs[]): number =>
  Math.min(...choices.map((runs) => Math.max(0, ...runs.map(({ length }) => length))));

/** Reads up to the bracket that closes the group. Each of its branches gives its own texts, or those of its best group. */
function readChoices(tokens: Iterator<RegExpMatchArray>): Runs[] {
  const choices: Runs[] = [];
  let atoms: (string | Runs[] | undefined)[] = [];
  for (;;) {
    const [token = ')', flags, opening, count] = (tokens.next().value as RegExpMatchArray | undefined) ?? [];
    if (flags) continue;
    if (opening) atoms.push(readChoices(tokens));
    else if (count) atoms.splice(-1, 1, undefined);
    else if (token !== '|' && token !== ')') atoms.push(ITSELF.test(token) ? token.replace(/^\\/, '') : undefined);
    else {
      const runs = [''];
      for (const atom of atoms) runs.push(typeof atom === 'string' ? runs.pop()! + atom : '');
      const groups = atoms.filter((atom): atom is Runs[] => Array.isArray(atom) && atom.length <= MOST_CHOICES);
      choices.push(...[[runs], ...groups].sort((a, b) => shortestLongest(b) - shortestLongest(a))[0]!);
      if (token === ')') return choices;
      atoms = [];
    }
  }
}

/** Whatever a sound expression finds holds all the texts of one of these, in some letter case. Undefined if it cannot tell. */
export function regexRuns(source: string): Runs[] | undefined {
  return LONG_ESCAPE.test(source.replaceAll('\\\\', '')) ? undefined : readChoices(source.matchAll(TOKEN));
}
