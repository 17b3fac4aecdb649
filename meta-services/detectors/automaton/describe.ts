import {
  formatDuration,
  printExpression,
  type CompiledNode,
  type Expression,
  type Pattern,
} from '../../../broker/sdk/index.ts';
import { compileAutomaton, type Automaton, type Ban } from './automaton.ts';

const clause = (word: string, test: Expression | undefined): string =>
  test ? ` ${word} ${printExpression(test)}` : '';

/** What drives a transition: an event, or the accepting state of another automaton. */
function inputOf({ source }: CompiledNode): string {
  if (source.kind !== 'event') return `<${source.tag}> ${source.id}`;
  return source.topic + clause('when', source.condition) + clause('if', source.correlation);
}

const banned = ({ events }: Ban): string => [...events.values()].map(inputOf).join(' or ');

function linesOf({ node, chain, transitions, lastBan }: Automaton): string[] {
  const guard = clause('if', node.source.guard);
  const end = lastBan ? 'held' : 'accept';
  const lines = transitions.map(({ index, on, ban, keeps }) => {
    const from = chain && index > 0 ? `s${index}` : 'start';
    const unless = ban ? `, unless ${banned(ban)} came ${index > 0 ? `since r${index}` : 'before'}` : '';
    return `${from} -> ${keeps ? `s${index + 1}` : end + guard}: r${index + 1} = ${inputOf(on)}${unless}`;
  });
  if (!chain) lines.push(`${transitions.map(({ index }) => `s${index + 1}`).join(' & ')} -> accept${guard}`);
  if (lastBan)
    lines.push(`held -> dropped: ${banned(lastBan)}`, `held -> accept: at r1 + ${formatDuration(node.within)}`);
  return lines;
}

function blockOf(node: CompiledNode): string[] {
  if (node.kind === 'not' || (node.kind === 'event' && node.parent >= 0)) return [];
  const title = `<${node.source.tag}> ${node.source.id}`;
  const inputs = node.children.map(inputOf);
  switch (node.kind) {
    case 'event':
      return [title, `start -> accept: ${inputOf(node)}`];
    case 'or':
      return [title, ...inputs.map((input) => `start -> accept${clause('if', node.source.guard)}: ${input}`)];
    case 'operator':
      return [
        `${title}, run by ${node.source.service}`,
        ...inputs.map((input) => `rule -> rule: ${input}`),
        `rule -> accept${clause('if', node.source.guard)}: when the rule says`,
      ];
    default: {
      const within = node.within < Infinity ? `, within ${formatDuration(node.within)}` : '';
      return [`${title}, ${node.context}${within}`, ...linesOf(compileAutomaton(node))];
    }
  }
}

/** Each automaton with its transitions, the innermost first. `s` are states and `r` are registers. */
export function describe({ nodes }: Pattern): string {
  return nodes
    .map((node) => blockOf(node).join('\n  '))
    .filter(Boolean)
    .join('\n');
}
