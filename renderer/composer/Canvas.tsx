import { CircleAlert, MousePointerClick, Plus } from 'lucide-react';
import type { KeyboardEvent, ReactNode } from 'react';
import { findTag, type Element, type Vocabulary } from '../../broker/language/index.ts';
import { NodeFace, StepNumber, faceHeight, titleOf } from '../tree/NodeFace.tsx';
import { TreeCanvas, type TreeItem } from '../tree/TreeCanvas.tsx';
import { Callout, Empty } from '../ui/states.tsx';
import { useSurroundings } from './context.ts';
import { editTree, select, useDraft } from './draft.ts';
import { dragSource, useDropTarget } from './drag.ts';
import { element, insert, isPattern, remove, samePath, type Path } from './edits.ts';
import { toneOf } from './problems.ts';

const NODE_WIDTH = 186;

function PatternNode({ node, path, parent }: { node: Element; path: Path; parent?: Element }): ReactNode {
  const { vocabulary, problems } = useSurroundings();
  const selected = useDraft((draft) => samePath(draft.selected, path));
  const faults = problems.filter((problem) => samePath(problem.path, path));
  const onKeyDown = ({ key }: KeyboardEvent): void => {
    if (key === 'Delete' || key === 'Backspace') editTree((root) => remove(root, path));
  };
  return (
    <button
      type="button"
      className="node-card nopan"
      aria-label={titleOf(node, vocabulary)}
      aria-pressed={selected}
      data-faulty={faults.length > 0 || undefined}
      data-tone={toneOf(faults)}
      onClick={() => select(path)}
      onKeyDown={onKeyDown}
      {...dragSource({ from: path })}
      {...useDropTarget(path, true)}
    >
      <StepNumber parent={parent} index={path.at(-1)!} />
      <NodeFace node={node} vocabulary={vocabulary} />
      {faults.length > 0 && (
        <span className="fault" title={faults.map(({ message }) => message).join('\n')}>
          <CircleAlert />
        </span>
      )}
    </button>
  );
}

/** Stands where the node at `path` still needs a child. */
function Vacancy({ path }: { path: Path }): ReactNode {
  const { vocabulary } = useSurroundings();
  const add = (): void => editTree((root) => insert(root, { path, side: 'on' }, element('event'), vocabulary));
  return (
    <button type="button" className="vacancy nopan" onClick={add} {...useDropTarget(path, false)}>
      <Plus />
      Drop or add an event
    </button>
  );
}

function toItem(node: Element, path: Path, vocabulary: Vocabulary, parent?: Element): TreeItem {
  const id = path.join('.');
  const lacking = Math.max(0, (findTag(vocabulary, node.tag)?.children?.min ?? 0) - node.children.length);
  const vacancies = Array.from({ length: lacking }, (_, index): TreeItem => ({
    id: `${id}+${index}`,
    width: NODE_WIDTH,
    height: faceHeight(element('event')),
    content: <Vacancy path={path} />,
    edge: 'vacant',
    children: [],
  }));
  return {
    id,
    width: NODE_WIDTH,
    height: faceHeight(node),
    content: <PatternNode node={node} path={path} parent={parent} />,
    children: [...node.children.map((child, index) => toItem(child, [...path, index], vocabulary, node)), ...vacancies],
  };
}

export function Canvas(): ReactNode {
  const { vocabulary } = useSurroundings();
  const root = useDraft((draft) => draft.root);
  const readable = useDraft((draft) => draft.readable);
  const index = root.children.findIndex(isPattern);
  return (
    <section className="canvas pane" aria-label="Canvas" {...useDropTarget([], false)}>
      {!readable && <Callout tone="wait">The text cannot be read. Mend it, or undo, to go on drawing.</Callout>}
      <div className="pane grow" inert={!readable}>
        {index >= 0 ? (
          <TreeCanvas root={toItem(root.children[index]!, [index], vocabulary)} />
        ) : (
          <Empty icon={MousePointerClick} title="Draw a pattern">
            <p>
              Drag a node or a live topic here, or click one to add it. For “this, then that”, start with a sequence.
            </p>
          </Empty>
        )}
      </div>
    </section>
  );
}
