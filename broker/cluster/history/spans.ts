import type { Gap } from '../../kernel/blocks/protocol.ts';

/** A stretch of the stream through which a node kept its part of the history, while the cluster had so many nodes. */
export interface Span extends Omit<Gap, 'topic'> {
  nodes: number;
}

/** Each event is with two nodes, so a stretch is whole while no more than one node's part of it is missing. */
export function holesAmong(spans: Span[], first: number): Gap[] {
  const edges = new Map([
    [first, 0],
    ...spans.flatMap((span) => [[span.first, span.since] as const, [span.last + 1, span.until] as const]),
  ]);
  const points = [...edges.keys()].filter((point) => point >= first).sort((a, b) => a - b);
  // The newest stretch is still being read by some.
  const end = Math.max(first, ...spans.map((span) => span.first));
  return points.flatMap((point, at): Gap | [] => {
    const next = points[at + 1];
    if (next === undefined || point >= end) return [];
    const having = spans.filter((span) => span.first <= point && point <= span.last);
    if (having.length >= Math.max(1, ...having.map(({ nodes }) => nodes - 1))) return [];
    return { topic: '', first: point, last: next - 1, since: edges.get(point)!, until: edges.get(next)! };
  });
}
