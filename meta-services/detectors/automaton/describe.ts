import {
  formatDuration,
  printExpression,
  type AutomatonInfo,
  type CompiledNode,
  type Expression,
  type Pattern,
} from '../../../sdk/internal.ts';
import { compileAutomaton, type Automaton } from './automaton.ts';

const clause = (word: string, test: Expression | undefined): string =>
  test ? ` ${word} ${printExpression(test)}` : '';

/** What drives a transition: an event, or the accepting state of another automaton. */
function inputOf({ source }: CompiledNode): string {
  if (source.kind !== 'event') return `<${source.tag}> ${source.id}`;
  return source.topic + clause('when', source.condition) + clause('if', source.correlation);
}

const banned = (events: readonly CompiledNode[]): string => events.map(inputOf).join(' or ');

type Transitions = AutomatonInfo['transitions'];

const guardOf = ({ source }: CompiledNode): string | undefined =>
  'guard' in source && source.guard ? printExpression(source.guard) : undefined;

function transitionsOf({ node, chain, transitions, lastBan }: Automaton): Transitions {
  const guard = guardOf(node);
  const drawn: Transitions = transitions.map(({ index, on, ban }) => {
    const keeps = !chain || index < transitions.length - 1;
    const unless = ban.length ? `, unless ${banned(ban)} came ${index > 0 ? `since r${index}` : 'before'}` : '';
    return {
      from: [chain && index > 0 ? `s${index}` : 'start'],
      ...(keeps ? { to: `s${index + 1}` } : { to: lastBan.length ? 'held' : 'accept', guard }),
      on: `r${index + 1} = ${inputOf(on)}${unless}`,
      child: on.source.id,
    };
  });
  if (!chain) drawn.push({ from: transitions.map(({ index }) => `s${index + 1}`), to: 'accept', guard });
  if (lastBan.length) {
    drawn.push(
      { from: ['held'], to: 'dropped', on: banned(lastBan) },
      { from: ['held'], to: 'accept', on: `at r1 + ${formatDuration(node.within)}` },
    );
  }
  return drawn;
}

function drawNode(node: CompiledNode): AutomatonInfo | undefined {
  if (node.kind === 'not' || (node.kind === 'event' && node.parent >= 0)) return undefined;
  const { id, tag } = node.source;
  const drawn = (rest: string, transitions: Transitions): AutomatonInfo => ({
    node: id,
    title: `<${tag}> ${id}${rest}`,
    transitions,
  });
  const guard = guardOf(node);
  const inputs = node.children.map((child) => ({ on: inputOf(child), child: child.source.id }));
  switch (node.kind) {
    case 'event':
      return drawn('', [{ from: ['start'], to: 'accept', on: inputOf(node) }]);
    case 'or':
      return drawn(
        '',
        inputs.map((input) => ({ from: ['start'], to: 'accept', guard, ...input })),
      );
    case 'operator':
      return drawn(`, run by ${node.source.service}`, [
        ...inputs.map((input) => ({ from: ['rule'], to: 'rule', ...input })),
        { from: ['rule'], to: 'accept', guard, on: 'when the rule says' },
      ]);
    default: {
      const within = node.within < Infinity ? `, within ${formatDuration(node.within)}` : '';
      return drawn(`, ${node.context}${within}`, transitionsOf(compileAutomaton(node)));
    }
  }
}

/** Each automaton with its transitions, the innermost first. `s` are states and `r` are registers. */
export const draw = ({ nodes }: Pattern): AutomatonInfo[] => nodes.flatMap((node) => drawNode(node) ?? []);

export function describe(pattern: Pattern): string {
  const lineOf = ({ from, to, guard, on }: Transitions[number]): string =>
    `  ${from.join(' & ')} -> ${to}${guard ? ` if ${guard}` : ''}${on ? `: ${on}` : ''}`;
  return draw(pattern)
    .flatMap(({ title, transitions }) => [title, ...transitions.map(lineOf)])
    .join('\n');
}
