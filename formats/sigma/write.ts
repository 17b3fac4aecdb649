/** A subscription as XML that people can read and review. */
import { printExpression, printLiteral, printXml, type Element, type Expression } from '../../engine/language/index.ts';
import type { Part } from './part.ts';

const WIDTH = 110;
/** Stands for a line break between the parts of a condition until it is printed, as one in a value must be escaped. */
const BREAK = '\0';
/** What is invisible, or would be composed with its neighbour when the file is read. */
const FRAGILE = /(?![\n\0])[\p{Cc}\p{Cf}\p{Cs}\p{M}\p{Zl}\p{Zp}\u1160-\u11ff]/gu;

const SEVERITIES = new Map(
  Object.entries({ critical: 'critical', high: 'major', medium: 'minor', low: 'info', informational: 'info' }),
);

export function element(tag: string, given: Record<string, string | undefined>, children: Element[] = []): Element {
  const attributes = Object.entries(given).filter((entry): entry is [string, string] => entry[1] !== undefined);
  return { tag, attributes: Object.fromEntries(attributes), children };
}

/** Joins words, and begins a new line where the next would not fit. */
function fill(words: string[], lineBreak: string): string {
  const lines: string[] = [];
  for (const word of words) {
    if (lines.length && lines.at(-1)!.length + word.length + lineBreak.length < WIDTH)
      lines[lines.length - 1] += ` ${word}`;
    else lines.push(word);
  }
  return lines.join(lineBreak);
}

/** With each test on a line of its own, unless all fit one. */
export function layOut(test: Expression, indent = '      '): string {
  const flat = printExpression(test);
  if (indent.length + flat.length < WIDTH) return flat;
  const deeper = `${indent}  `;
  const inner = (operand: Expression): string =>
    'operands' in operand ? `(${layOut(operand, deeper)})` : layOut(operand, indent);
  if ('operands' in test) return test.operands.map(inner).join(`${BREAK}${indent}${test.kind.toUpperCase()} `);
  if (test.kind === 'not') return `NOT ${inner(test.operand)}`;
  if (test.kind === 'any') return `any(${printExpression(test.operand)},${BREAK}${deeper}${layOut(test.test, deeper)})`;
  if (test.kind !== 'call') return flat;
  const args = test.args.map((arg, at) => printExpression(arg) + (at < test.args.length - 1 ? ',' : ')'));
  return `${test.name}(${fill(args, BREAK + deeper)}`;
}

/** What describes a rule is kept however it is written: a line with a colon in it is a map to YAML. */
function prose(part: Part): string[] {
  return part.items().flatMap((item) => {
    if (!item.isGiven) return [];
    if (typeof item.data !== 'object') return item.text();
    if (Array.isArray(item.data)) return prose(item);
    return item.entries().map((entry) => `${entry.key}: ${prose(entry).join(', ')}`);
  });
}

function commentOf(rule: Part): string[] {
  const headed = (heading: string, part: Part): string[] =>
    part.isGiven ? [`${heading}${prose(part).join('; ')}`] : [];
  const paragraphs = [
    ...prose(rule.get('description')),
    ...headed('Needs: ', rule.get('logsource').get('definition')),
    ...headed('False positives: ', rule.get('falsepositives')),
    ...headed('Status: ', rule.get('status')),
    ...headed('Written: ', rule.get('date')),
    ...headed('Modified: ', rule.get('modified')),
  ];
  const lines = paragraphs.map((text) => fill(text.split(/[\s\0]+/).filter(Boolean), '\n  '));
  // XML allows no two dashes together in a comment.
  return lines.length ? [`\n  ${lines.join('\n  ').replace(/-(?=-)/g, '- ')}\n`] : [];
}

export interface Written {
  id: string;
  pattern: Element;
  /** What its matches are to say, besides what describes the rule. */
  fields: [name: string, value: string][];
  license: string | undefined;
}

export function writeSubscription(rule: Part, { id, pattern, fields, license }: Written): string {
  const level = rule.get('level').optionalText()?.toLowerCase();
  const severity = level && SEVERITIES.get(level);
  if (level && !severity) throw rule.get('level').refuse(`A level is one of ${[...SEVERITIES.keys()].join(', ')}.`);
  const said = (key: string, between = ', '): string => prose(rule.get(key)).join(between).replaceAll(BREAK, '').trim();
  const about = Object.entries({
    rule: said('id'),
    level,
    author: said('author'),
    license: said('license') || license,
    references: said('references', ' '),
    tags: said('tags', ' '),
  }).flatMap(([name, text]) => (text ? [[name, printLiteral(text)] as const] : []));
  // A title is Liquid.
  const title = said('title').replace(/\{(?=[{%])/g, "{{ '{' }}") || undefined;
  const children = [...new Map([...about, ...fields])].map(([name, value]) => element('field', { name, value }));
  const root = element('subscription', { id }, [pattern, element('notify', { title, severity }, children)]);
  return printXml({ ...root, comments: commentOf(rule) })
    .replace(FRAGILE, (character) => `&#${character.codePointAt(0)};`)
    .replaceAll(BREAK, '\n');
}
