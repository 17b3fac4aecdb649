import '@xyflow/react/dist/base.css';
import './tree.css';
import {
  Background,
  Handle,
  Panel,
  Position,
  ReactFlow,
  ReactFlowProvider,
  getViewportForBounds,
  useReactFlow,
  type Edge,
  type Node,
  type NodeProps,
} from '@xyflow/react';
import { Maximize, Minus, Plus } from 'lucide-react';
import { useCallback, useEffect, useRef, type ReactNode } from 'react';
import { IconButton } from '../ui/controls.tsx';
import { layOut, type Box, type Placed } from './layout.ts';

const MIN_ZOOM = 0.2;

/** For a canvas that is laid out by itself, and whose nodes take the focus and the clicks themselves. */
export const STILL_FLOW = {
  ...{
    minZoom: MIN_ZOOM,
    nodesDraggable: false,
    nodesConnectable: false,
    nodesFocusable: false,
    edgesFocusable: false,
  },
  ...{ elementsSelectable: false, zoomOnDoubleClick: false, deleteKeyCode: null, panActivationKeyCode: null },
  proOptions: { hideAttribution: true },
};

export function ZoomButtons({ what, fit }: { what: string; fit: () => void }): ReactNode {
  const flow = useReactFlow();
  return (
    <>
      <IconButton icon={Minus} label="Zoom out" onClick={() => void flow.zoomOut()} />
      <IconButton icon={Plus} label="Zoom in" onClick={() => void flow.zoomIn()} />
      <IconButton icon={Maximize} label={`Fit the ${what}`} onClick={fit} />
    </>
  );
}

export interface TreeItem extends Box {
  id: string;
  content: ReactNode;
  /** How the edge from its parent is drawn. */
  edge?: 'waiting' | 'vacant' | 'flowing';
}

type ItemNode = Node<{ content: ReactNode }>;

function Item({ data }: NodeProps<ItemNode>): ReactNode {
  return (
    <>
      <Handle type="target" position={Position.Top} isConnectable={false} />
      {data.content}
      <Handle type="source" position={Position.Bottom} isConnectable={false} />
    </>
  );
}

const NODE_TYPES = { item: Item };

/** Sizes and handles are given, not measured, so that a tree is right in its first frame. */
function toNode({ item: { id, width, height, content }, x, y }: Placed<TreeItem>): ItemNode {
  return {
    id,
    type: 'item',
    position: { x, y },
    width,
    height,
    measured: { width, height },
    handles: [
      { type: 'target', position: Position.Top, x: width / 2, y: 0 },
      { type: 'source', position: Position.Bottom, x: width / 2, y: height },
    ],
    style: { pointerEvents: 'all' },
    data: { content },
  };
}

function toEdges({ item, parent }: Placed<TreeItem>): Edge[] {
  const look = { type: 'smoothstep', pathOptions: { offset: 10 }, className: item.edge };
  return parent ? [{ id: item.id, source: parent.id, target: item.id, ...look }] : [];
}

/** Siblings share the first stretch of their edges, where one that waits or flows must show. */
const byLayer = (a: Edge, b: Edge): number => Number(a.className !== undefined) - Number(b.className !== undefined);

function Flow({ root }: { root: TreeItem }): ReactNode {
  const flow = useReactFlow();
  const frame = useRef<HTMLDivElement>(null);
  const placed = layOut(root);
  const width = Math.max(...placed.map(({ x, item }) => x + item.width));
  const height = Math.max(...placed.map(({ y, item }) => y + item.height));

  const fit = useCallback(() => {
    if (!frame.current?.clientHeight) return;
    const { clientWidth, clientHeight } = frame.current;
    const bounds = { x: 0, y: 0, width, height };
    const { x, y, zoom } = getViewportForBounds(bounds, clientWidth, clientHeight, MIN_ZOOM, 1, '18px');
    // Whole pixels keep the text sharp.
    void flow.setViewport({ x: Math.round(x), y: Math.round(y), zoom });
  }, [flow, width, height]);

  useEffect(() => {
    const observer = new ResizeObserver(fit);
    observer.observe(frame.current!);
    return () => observer.disconnect();
  }, [fit]);

  return (
    <div ref={frame} className="tree-canvas">
      <ReactFlow
        nodes={placed.map(toNode)}
        edges={placed.flatMap(toEdges).sort(byLayer)}
        nodeTypes={NODE_TYPES}
        onInit={fit}
        {...STILL_FLOW}
      >
        <Background gap={18} />
        <Panel position="top-right" className="zoom">
          <ZoomButtons what="tree" fit={fit} />
        </Panel>
      </ReactFlow>
    </div>
  );
}

/** A pattern's tree, laid out by itself and fitted to its frame. The composer and the detection view fill the nodes. */
export function TreeCanvas({ root }: { root: TreeItem }): ReactNode {
  return (
    <ReactFlowProvider>
      <Flow root={root} />
    </ReactFlowProvider>
  );
}
