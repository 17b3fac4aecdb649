import { BookOpen, CircleAlert, MousePointerClick, Plus } from 'lucide-react';
import type { ReactNode } from 'react';
import { findTag, placeAttributes, plural, type Element, type Vocabulary } from '../../engine/language/index.ts';
import { NodeFace, StepNumber, faceHeight, faceWidth } from '../tree/NodeFace.tsx';
import { TreeCanvas, type TreeItem } from '../tree/TreeCanvas.tsx';
import { Button } from '../ui/controls.tsx';
import { formatCount } from '../ui/format.ts';
import { Callout, Empty } from '../ui/states.tsx';
import { useComposer } from '../draft/context.ts';
import { editTree, select, selectedNode, useDraft } from '../draft/draft.ts';
import { dragSource, useDropTarget } from './drag.ts';
import { element, insert, isPattern, samePath, type Path } from '../draft/edits.ts';
import { onNodeKey, useClipboard } from '../draft/keyboard.ts';
import { toneOf } from '../draft/problems.ts';

/** By node id: how often it occurred in the backtest. */
type Occurred = Record<string, number> | undefined;

function PatternNode({
  node,
  path,
  parent,
  count,
}: {
  node: Element;
  path: Path;
  parent?: Element;
  count?: number;
}): ReactNode {
  const { vocabulary, problems } = useComposer();
  const selected = useDraft((draft) => samePath(draft.selected, path));
  // The canvas is one stop for Tab, or tabbing on to the form would select each node on the way.
  const isStop = useDraft(() => samePath(selectedNode()?.path ?? path.slice(0, 1), path));
  const faults = problems.filter((problem) => samePath(problem.path, path));
  return (
    <button
      type="button"
      className="node-card nopan"
      aria-pressed={selected}
      data-path={path.join('.')}
      data-faulty={faults.length > 0 || undefined}
      data-tone={toneOf(faults)}
      onClick={() => select(path)}
      tabIndex={isStop ? 0 : -1}
      onFocus={() => selected || select(path)}
      onKeyDown={(event) => onNodeKey(event, path, vocabulary)}
      {...dragSource({ from: path })}
      {...useDropTarget(path, true)}
    >
      <StepNumber parent={parent} index={path.at(-1)!} />
      <NodeFace node={node} vocabulary={vocabulary} />
      {count !== undefined && node.tag !== 'not' && (
        <span
          className="count number"
          data-tone={count ? 'good' : 'plain'}
          title={`It ${placeAttributes(vocabulary, parent?.tag) ? 'is tested' : 'occurs'} ${plural(count, 'time')} in the backtest`}
        >
          {formatCount(count)}×
        </span>
      )}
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
  const { vocabulary } = useComposer();
  const add = (): void => editTree((root) => insert(root, { path, side: 'on' }, element('event'), vocabulary));
  return (
    <button type="button" className="vacancy nopan" onClick={add} {...useDropTarget(path, false)}>
      <Plus />
      Drop or add an event
    </button>
  );
}

function toItem(node: Element, path: Path, vocabulary: Vocabulary, occurred: Occurred, parent?: Element): TreeItem {
  const id = [1, ...path.slice(1).map((index) => index + 1)].join('.');
  const lacking = Math.max(0, (findTag(vocabulary, node.tag)?.children?.min ?? 0) - node.children.length);
  const vacancies = Array.from({ length: lacking }, (_, index): TreeItem => ({
    id: `${id}+${index}`,
    width: faceWidth(element('event')),
    height: faceHeight(element('event')),
    content: <Vacancy path={path} />,
    edge: 'vacant',
    children: [],
  }));
  return {
    id,
    width: faceWidth(node),
    height: faceHeight(node),
    content: <PatternNode node={node} path={path} parent={parent} count={occurred?.[id]} />,
    children: [
      ...node.children.map((child, index) => toItem(child, [...path, index], vocabulary, occurred, node)),
      ...vacancies,
    ],
  };
}

export function Canvas({ occurred, onRecipes }: { occurred: Occurred; onRecipes: () => void }): ReactNode {
  const { vocabulary } = useComposer();
  const root = useDraft((draft) => draft.root);
  const readable = useDraft((draft) => draft.readable);
  useClipboard(vocabulary);
  const index = root.children.findIndex(isPattern);
  return (
    <section className="canvas pane" aria-label="Canvas" tabIndex={index < 0 ? 0 : -1} {...useDropTarget([], false)}>
      {!readable && <Callout tone="wait">The text cannot be read. Mend it, or undo, to go on drawing.</Callout>}
      <div className="pane grow" inert={!readable}>
        {index >= 0 ? (
          <TreeCanvas root={toItem(root.children[index]!, [index], vocabulary, occurred)} />
        ) : (
          <Empty icon={MousePointerClick} title="Draw a pattern">
            <p>Drag a topic here, or click one to add it. Add a second for “this, then that”.</p>
            <Button icon={BookOpen} onClick={onRecipes}>
              Start from a recipe
            </Button>
          </Empty>
        )}
      </div>
    </section>
  );
}
