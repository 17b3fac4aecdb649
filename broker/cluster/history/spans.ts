import type { Gap } from '../../kernel/blocks/protocol.ts';
import type { Charter } from '../records.ts';
import { sum } from '../sum.ts';

/** A stretch of the stream of which a node has its part. Each event in it is with two of so many nodes. */
export interface Span extends Omit<Gap, 'topic'> {
  nodes: number;
  /** Names the nodes among which it was copied again. Absent for what a node kept as it read the stream. */
  among?: string;
  /** Some of its events were lost before that. */
  hasHole?: boolean;
}

/** All the spans of one node. The last is that in which it reads on. */
export type Part = Span[];

export interface Stretch extends Span {
  hasHole: boolean;
  /** Some of its events may be with one node only. */
  isAtRisk: boolean;
}

const isSameRound = (a: Span, b: Span): boolean => a.among === b.among && a.hasHole === b.hasHole;

/** As one with those of its round that it touches, so that a node counts once at any place. */
export function withSpan(spans: Span[], span: Span): Span[] {
  const touches = (each: Span): boolean =>
    isSameRound(each, span) && each.first <= span.last + 1 && span.first <= each.last + 1;
  const all = [span, ...spans.filter(touches)];
  const { first, since } = all.reduce((a, b) => (b.first < a.first ? b : a));
  const { last, until } = all.reduce((a, b) => (b.last > a.last ? b : a));
  return [...spans.filter((each) => !touches(each)), { ...span, first, since, last, until }];
}

/** Any one round will do: it is whole while no more than one of its nodes is missing, and safe while none is. */
function judge(having: Span[]): Pick<Stretch, 'nodes' | 'hasHole' | 'isAtRisk'> {
  const rounds = having.map((span) => {
    const same = having.filter((each) => isSameRound(each, span));
    return { hasHole: !!span.hasHole, count: same.length, nodes: Math.max(...same.map(({ nodes }) => nodes)) };
  });
  const hasHole = !rounds.some(({ hasHole, count, nodes }) => !hasHole && count >= nodes - 1);
  // A node that has come back may have filled the hole, with events that no other has.
  const isAtRisk = !rounds.some((round) => round.hasHole === hasHole && round.count >= Math.max(2, round.nodes));
  return { hasHole, isAtRisk, nodes: Math.max(0, ...having.map(({ nodes }) => nodes)) };
}

/** The stream from `first` to where the foremost of these nodes has read, by how much they have of it. */
export function stretchesOf(parts: Part[], first: number): Stretch[] {
  const open = parts.flatMap((part) => part.at(-1) ?? []);
  const [foremost] = open.sort((a, b) => b.last - a.last);
  // A node that is behind is still to read its part.
  const spans = parts
    .flat()
    .map((span) => (open.includes(span) ? { ...span, last: foremost!.last, until: foremost!.until } : span));
  const edges = new Map([
    [first, 0],
    ...spans.flatMap((span) => [[span.first, span.since] as const, [span.last + 1, span.until] as const]),
  ]);
  const points = [...edges.keys()].filter((point) => point >= first).sort((a, b) => a - b);
  const stretches: Stretch[] = [];
  for (const [at, next] of points.slice(1).entries()) {
    const [point, before, end] = [points[at]!, stretches.at(-1), { last: next - 1, until: edges.get(next)! }];
    const state = judge(spans.filter((span) => span.first <= point && point <= span.last));
    if (before?.hasHole === state.hasHole && before.isAtRisk === state.isAtRisk)
      Object.assign(before, end, { nodes: Math.max(before.nodes, state.nodes) });
    else stretches.push({ first: point, since: edges.get(point)!, ...end, ...state });
  }
  return stretches;
}

/** At most so many events are in the history of one node only. */
export function countAtRisk(answers: { history?: Part | undefined }[], { charter }: { charter: Charter }): number {
  const parts = answers.map(({ history = [] }) => history);
  const atRisk = stretchesOf(parts, charter.firstSequence + 1).filter(({ isAtRisk }) => isAtRisk);
  return sum(atRisk.map(({ first, last }) => last - first + 1));
}
