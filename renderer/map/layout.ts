import { graphlib, layout } from '@dagrejs/dagre';

export const [WIDTH, HEIGHT] = [148, 54];

export interface Point {
  x: number;
  y: number;
}

export interface Layout {
  /** The top left corner of each node, by its id. */
  places: Map<string, Point>;
  /** For each edge, in the order given: the points that it passes, to keep clear of nodes. */
  bends: Point[][];
  width: number;
  height: number;
}

export type Shape = [ids: string[], edges: [from: string, to: string][]];

/** In columns, from left to right. */
export function layOut([ids, edges]: Shape): Layout {
  const graph = new graphlib.Graph();
  graph.setGraph({ rankdir: 'LR', nodesep: 8, edgesep: 8, ranksep: 32 });
  // By number, since a name may hold anything, and the library keeps its nodes as properties.
  const keys = new Map(ids.map((id, index) => [id, `n${index}`]));
  for (const key of keys.values()) graph.setNode(key, { width: WIDTH, height: HEIGHT });
  for (const [from, to] of edges) graph.setEdge(keys.get(from)!, keys.get(to)!, {});
  layout(graph);
  const cornerOf = ({ x, y }: Point): Point => ({ x: x - WIDTH / 2, y: y - HEIGHT / 2 });
  const { width = 0, height = 0 } = graph.graph() as { width?: number; height?: number };
  return {
    places: new Map([...keys].map(([id, key]) => [id, cornerOf(graph.node(key) as Point)])),
    bends: edges.map(([from, to]) =>
      // Every other point is in a column, and the rest are between two.
      (graph.edge(keys.get(from)!, keys.get(to)!) as { points: Point[] }).points
        .slice(1, -1)
        .filter((_, index) => index % 2 === 1),
    ),
    width,
    height,
  };
}

/** It runs level through each column that it crosses, and curves only between columns. */
export function pathOf(from: Point, bends: Point[], to: Point): string {
  const way = to.x > from.x ? 1 : -1;
  const half = (way * WIDTH) / 2;
  const middle = ({ x, y }: Point): Point => ({ x: x + WIDTH / 2, y: y + HEIGHT / 2 });
  let last = middle(from);
  let path = `M${last.x + half} ${last.y}`;
  for (const [index, next] of [...bends, middle(to)].entries()) {
    const between = (last.x + next.x) / 2;
    path += `C${between} ${last.y} ${between} ${next.y} ${next.x - half} ${next.y}`;
    if (index < bends.length) path += `h${2 * half}`;
    last = next;
  }
  return path;
}

/** Up and Down stay in the column. Left and Right follow an edge, or without one go to the next column. */
export function stepFrom(id: string, key: string, { places }: Layout, edges: Shape[1]): string | undefined {
  const here = places.get(id)!;
  const lies: Record<string, (there: Point) => boolean> = {
    ArrowUp: ({ x, y }) => x === here.x && y < here.y,
    ArrowDown: ({ x, y }) => x === here.x && y > here.y,
    ArrowLeft: ({ x }) => x < here.x,
    ArrowRight: ({ x }) => x > here.x,
  };
  const ahead = [...places].filter(([, there]) => lies[key]?.(there));
  const joined = ahead.filter(([other]) => edges.some((edge) => edge.includes(id) && edge.includes(other)));
  const farness = ([, { x, y }]: [string, Point]): number => 1000 * Math.abs(x - here.x) + Math.abs(y - here.y);
  return (joined.length ? joined : ahead).sort((a, b) => farness(a) - farness(b))[0]?.[0];
}
