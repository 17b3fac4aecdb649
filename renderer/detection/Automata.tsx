import { useId, type ReactNode } from 'react';
import type { AutomatonInfo, NodeInfo } from '../../sdk/api/index.ts';
import { plural } from '../../engine/language/index.ts';
import { nodesOf } from './explanation.ts';

const RADIUS = 23;
const [COLUMN, ROW] = [270, 84];
/** Room at the left, and above for a label or a loop. */
const [LEFT, TOP] = [60, 50];
/** Of the stretch in which an arrow changes rows. */
const BEND = 44;

type Point = { x: number; y: number };

/** Each state stands one column after the furthest that leads to it. */
function placeStates({ transitions }: AutomatonInfo): Map<string, Point> {
  const columns = new Map<string, number>();
  for (const { from, to } of transitions) {
    for (const state of from) if (!columns.has(state)) columns.set(state, 0);
    if (!from.includes(to))
      columns.set(to, Math.max(columns.get(to) ?? 0, ...from.map((state) => columns.get(state)! + 1)));
  }
  const rows: number[] = [];
  // The accepting state gets the first row of its column.
  const inOrder = [...columns].sort(([a], [b]) => Number(b === 'accept') - Number(a === 'accept'));
  return new Map(
    inOrder.map(([state, column]) => {
      const row = (rows[column] = (rows[column] ?? -1) + 1);
      return [state, { x: LEFT + column * COLUMN, y: TOP + row * ROW }];
    }),
  );
}

/** One arrow for each pair of states, with all that takes it. */
function arrowsOf({ transitions }: AutomatonInfo): { from: string; to: string; label: string }[] {
  const arrows = new Map<string, { from: string; to: string; label: string }>();
  for (const { from: sources, to, on, guard } of transitions) {
    for (const [index, from] of sources.entries()) {
      const words = index
        ? ''
        : [on ?? `all of ${sources.join(', ')}`, guard && `if ${guard}`].filter(Boolean).join(' ');
      const before = arrows.get(`${from} ${to}`)?.label;
      arrows.set(`${from} ${to}`, { from, to, label: before ? `${before} | ${words}` : words });
    }
  }
  return [...arrows.values()];
}

function pathOf(from: Point, to: Point): string {
  if (from === to) return `M${from.x - 21} ${from.y + 10} c-42 22 -42 -42 -3 -21`;
  const [start, end] = [from.x + RADIUS, to.x - RADIUS - 2];
  const bend = to.y >= from.y ? start : end - BEND - 8;
  return `M${start} ${from.y} H${bend} c${BEND / 2} 0 ${BEND / 2} ${to.y - from.y} ${BEND} ${to.y - from.y} H${end}`;
}

function Automaton({ automaton, node }: { automaton: AutomatonInfo; node: NodeInfo | undefined }): ReactNode {
  const head = useId();
  const { title, transitions } = automaton;
  const states = placeStates(automaton);
  const [width, height] = (['x', 'y'] as const).map(
    (axis) => Math.max(...[...states.values()].map((at) => at[axis])) + 2 * RADIUS,
  );
  /** Of the keys that the tree lists. */
  function keysAt(state: string): (string | null)[] {
    const inputs = transitions.filter(({ to }) => to === state).map(({ child }) => child);
    const runs =
      state === 'rule'
        ? node?.waitsFor
        : node?.waiting.filter(({ child }) =>
            state === 'held' ? child === null : state !== 'accept' && inputs.includes(child ?? ''),
          );
    return [...new Set(runs?.map(({ key }) => key))];
  }
  const loops = arrowsOf(automaton).filter(({ from, to }) => from === to);
  return (
    <figure className="automaton" aria-label={title}>
      <figcaption className="mono muted">
        {title}
        {loops.map(({ label }) => `, fed by ${label}`)}
      </figcaption>
      <svg viewBox={`0 0 ${width} ${height}`} style={{ maxWidth: width, minWidth: width! * 0.8 }}>
        <marker id={head} viewBox="0 0 8 8" refX="7" refY="4" markerWidth="6" markerHeight="6" orient="auto">
          <path d="M0 0 8 4 0 8z" className="head" />
        </marker>
        {arrowsOf(automaton).map(({ from, to, label }) => {
          const [a, b] = [states.get(from)!, states.get(to)!];
          const inset = RADIUS + (b.y > a.y ? BEND : 4);
          return (
            <g key={`${from} ${to}`}>
              <path d={pathOf(a, b)} className="arrow" markerEnd={`url(#${head})`} />
              {a !== b && (
                <foreignObject
                  x={a.x + inset}
                  y={Math.max(a.y, b.y) - 49}
                  width={b.x - a.x - inset - RADIUS - 6}
                  height={46}
                >
                  <p title={label}>
                    <span>{label}</span>
                  </p>
                </foreignObject>
              )}
            </g>
          );
        })}
        {[...states].map(([state, { x, y }]) => {
          const keys = keysAt(state);
          const tone = keys.length ? 'wait' : { accept: 'good', dropped: 'bad' }[state];
          const note =
            state === 'accept'
              ? `${node?.occurred ?? 0}×`
              : keys.length > 1
                ? plural(keys.length, 'key')
                : keys[0] === null
                  ? 'waits'
                  : keys[0];
          return (
            <g key={state} className="state" data-tone={tone ?? 'plain'} transform={`translate(${x} ${y})`}>
              <circle r={RADIUS} />
              {state === 'accept' && <circle r={RADIUS - 3} />}
              <text dy="0.35em">{state}</text>
              <text y={RADIUS + 14}>{note?.slice(0, 18)}</text>
            </g>
          );
        })}
      </svg>
    </figure>
  );
}

/** The automata that run a pattern, the outermost first, with the states at which keys wait. */
export function Automata({ automata, tree }: { automata: AutomatonInfo[]; tree: NodeInfo }): ReactNode {
  const nodes = new Map(nodesOf(tree).map((node) => [node.id, node]));
  return (
    <div className="scroll padded stack" role="group" aria-label="Automata" tabIndex={0}>
      {automata.toReversed().map((automaton) => (
        <Automaton key={automaton.node} automaton={automaton} node={nodes.get(automaton.node)} />
      ))}
    </div>
  );
}
