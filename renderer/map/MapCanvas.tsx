import {
  Background,
  Panel,
  ReactFlow,
  ReactFlowProvider,
  ViewportPortal,
  getViewportForBounds,
  useReactFlow,
  type Node,
  type NodeProps,
} from '@xyflow/react';
import { useEffect, useEffectEvent, useMemo, useRef, useState, type KeyboardEvent, type ReactNode } from 'react';
import type { MapEdge, MapNode } from '../../broker/features/map/api.ts';
import { STILL_FLOW, ZoomButtons } from '../tree/TreeCanvas.tsx';
import { HEIGHT, WIDTH, layOut, pathOf, stepFrom, type Layout, type Shape } from './layout.ts';
import { NodeFace } from './NodeFace.tsx';

/** Smaller than this, names cannot be read, so a map opens on a part of itself. */
const LEGIBLE_ZOOM = 0.8;
const MARGIN = 16;

interface Props {
  nodes: MapNode[];
  edges: MapEdge[];
  chosen: string | undefined;
}

const NODE_TYPES = { face: ({ data }: NodeProps<Node<{ face: ReactNode }>>): ReactNode => data.face };

function Edges({ edges, layout, lit }: { edges: MapEdge[]; layout: Layout; lit: string | undefined }): ReactNode {
  const { places, bends } = layout;
  return (
    <ViewportPortal>
      <svg className="graph-edges" aria-hidden>
        {edges.map(({ from, to, how, rate }, index) => (
          <path
            key={`${from}\n${to}`}
            d={pathOf(places.get(from)!, bends[index]!, places.get(to)!)}
            data-how={how}
            data-flowing={rate ? '' : undefined}
            data-lit={from === lit || to === lit ? '' : undefined}
          />
        ))}
      </svg>
    </ViewportPortal>
  );
}

function Canvas({ nodes, edges, chosen }: Props): ReactNode {
  const flow = useReactFlow();
  const frame = useRef<HTMLDivElement>(null);
  // Figures change with each answer, and the places only when a node or an edge comes or goes.
  const shapeText = JSON.stringify([nodes.map(({ id }) => id), edges.map(({ from, to }) => [from, to])]);
  const shape = useMemo(() => JSON.parse(shapeText) as Shape, [shapeText]);
  const layout = useMemo(() => layOut(shape), [shape]);
  const { places, width, height } = layout;
  const [focused, setFocused] = useState<string>();
  const [lit, setLit] = useState<string>();
  /** Once the user has moved the map, a new node does not move it back. */
  const isMoved = useRef(false);
  const first = [...places].sort(([, a], [, b]) => a.x - b.x || a.y - b.y)[0]![0];
  const tabStop = [focused, chosen].find((id) => id !== undefined && places.has(id)) ?? first;

  function fit(leastZoom: number): void {
    const { clientWidth = 0, clientHeight = 0 } = frame.current ?? {};
    if (!clientHeight) return;
    const bounds = { x: 0, y: 0, width, height };
    const { x, y, zoom } = getViewportForBounds(bounds, clientWidth, clientHeight, leastZoom, 1.15, `${MARGIN}px`);
    const anchor = places.get(chosen ?? first)!;
    const along = (centred: number, room: number, size: number, at: number): number =>
      Math.round(
        centred >= 0 ? centred : Math.min(MARGIN, Math.max(room - size * zoom - MARGIN, room / 2 - at * zoom)),
      );
    void flow.setViewport({
      x: along(x, clientWidth, width, anchor.x + WIDTH / 2),
      y: along(y, clientHeight, height, anchor.y + HEIGHT / 2),
      zoom,
    });
  }
  const refit = useEffectEvent(() => isMoved.current || fit(LEGIBLE_ZOOM));
  useEffect(() => void (isMoved.current = false), [chosen]);
  useEffect(() => {
    const observer = new ResizeObserver(() => refit());
    observer.observe(frame.current!);
    return () => observer.disconnect();
  }, [layout, chosen]);

  function bringIntoSight(id: string): void {
    const { x, y, zoom } = flow.getViewport();
    const place = places.get(id)!;
    const within = (offset: number, at: number, size: number, room: number): number =>
      Math.min(Math.max(offset, MARGIN - at * zoom), room - MARGIN - (at + size) * zoom);
    const { clientWidth, clientHeight } = frame.current!;
    void flow.setViewport({
      x: within(x, place.x, WIDTH, clientWidth),
      y: within(y, place.y, HEIGHT, clientHeight),
      zoom,
    });
  }

  function move(event: KeyboardEvent, id: string): void {
    if (!event.key.startsWith('Arrow') || event.altKey || event.metaKey) return;
    event.preventDefault();
    const next = stepFrom(id, event.key, layout, shape[1]);
    if (next)
      frame.current!.querySelector<HTMLElement>(`[data-id="${CSS.escape(next)}"] a`)?.focus({ preventScroll: true });
  }

  const faceOf = (node: MapNode): ReactNode => (
    <NodeFace
      node={node}
      aria-current={node.id === chosen || undefined}
      tabIndex={node.id === tabStop ? 0 : -1}
      draggable={false}
      onKeyDown={(event) => move(event, node.id)}
      onMouseEnter={() => setLit(node.id)}
      onMouseLeave={() => setLit(undefined)}
      onBlur={() => setLit(undefined)}
      onFocus={({ target }) => {
        setFocused(node.id);
        setLit(node.id);
        // Under the mouse it must stay where it is, or the click would miss.
        if (target.matches(':focus-visible')) bringIntoSight(node.id);
      }}
    />
  );

  return (
    <div ref={frame} className="tree-canvas" role="group" aria-label="Graph">
      <ReactFlow
        {...STILL_FLOW}
        nodes={nodes.map((node) => ({
          ...{ id: node.id, type: 'face', position: places.get(node.id)!, width: WIDTH, height: HEIGHT },
          ...{ measured: { width: WIDTH, height: HEIGHT }, style: { pointerEvents: 'all' as const } },
          data: { face: faceOf(node) },
        }))}
        nodeTypes={NODE_TYPES}
        onInit={() => fit(LEGIBLE_ZOOM)}
        onMoveStart={(event) => void (isMoved.current ||= event !== null)}
      >
        <Background gap={18} />
        <Edges edges={edges} layout={layout} lit={lit} />
        <Panel position="top-right" className="zoom" onClick={() => (isMoved.current = true)}>
          <ZoomButtons what="map" fit={() => fit(STILL_FLOW.minZoom)} />
        </Panel>
      </ReactFlow>
    </div>
  );
}

export function MapCanvas(props: Props): ReactNode {
  return (
    <ReactFlowProvider>
      <Canvas {...props} />
    </ReactFlowProvider>
  );
}
