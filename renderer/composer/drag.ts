import { useState, type DragEvent, type HTMLAttributes } from 'react';
import type { Element } from '../../engine/language/index.ts';
import { useComposer } from '../draft/context.ts';
import { editTree } from '../draft/draft.ts';
import { insert, isWithin, move, type Path, type Target } from '../draft/edits.ts';

const DRAG_TYPE = 'application/x-tocsin-node';
/** How much of a node's width, at either end, means "beside it". */
const EDGE = 0.2;

type Dragged = { added: Element } | { from: Path };
type Handlers = HTMLAttributes<HTMLElement>;

// Kept here, since a page may read a drag's own data only at the drop, and targets must know before.
let dragged: Dragged | undefined;

export function dragSource(what: Dragged): Handlers {
  return {
    draggable: true,
    onDragStart({ dataTransfer }) {
      dragged = what;
      dataTransfer.setData(DRAG_TYPE, 'node');
    },
    onDragEnd() {
      dragged = undefined;
    },
  };
}

function sideOf({ clientX, currentTarget }: DragEvent): Target['side'] {
  const { left, width } = currentTarget.getBoundingClientRect();
  const across = (clientX - left) / width;
  return across < EDGE ? 'before' : across > 1 - EDGE ? 'after' : 'on';
}

/** Makes an element take drops for the node at `path`. While one hovers, `data-drop` says on which side. */
export function useDropTarget(path: Path, hasSides: boolean): Handlers & { 'data-drop'?: Target['side'] } {
  const { vocabulary } = useComposer();
  const [hovered, setHovered] = useState<Target['side']>();

  function accept(event: DragEvent): { what: Dragged; side: Target['side'] } | undefined {
    event.stopPropagation();
    if (!dragged || !event.dataTransfer.types.includes(DRAG_TYPE)) return undefined;
    if ('from' in dragged && isWithin(path, dragged.from)) return undefined;
    event.preventDefault();
    return { what: dragged, side: hasSides ? sideOf(event) : 'on' };
  }

  return {
    'data-drop': hovered,
    onDragEnter: accept,
    onDragOver: (event) => setHovered(accept(event)?.side),
    onDragLeave: () => setHovered(undefined),
    onDrop(event) {
      setHovered(undefined);
      const drop = accept(event);
      if (!drop) return;
      const { what, side } = drop;
      editTree((root) =>
        'from' in what
          ? move(root, what.from, { path, side }, vocabulary)
          : insert(root, { path, side }, what.added, vocabulary),
      );
    },
  };
}
