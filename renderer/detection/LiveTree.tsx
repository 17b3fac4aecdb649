import type { ReactNode } from 'react';
import type { NodeInfo } from '../../broker/api/index.ts';
import type { Vocabulary } from '../../broker/language/index.ts';
import { NodeFace, StepNumber, faceHeight, titleOf } from '../tree/NodeFace.tsx';
import { TreeCanvas, type TreeItem } from '../tree/TreeCanvas.tsx';
import { Badge } from '../ui/controls.tsx';
import { formatCount, formatTimeLeft } from '../ui/format.ts';
import type { Marks } from './explanation.ts';

const EVENT_WIDTH = 190;
const BRANCH_WIDTH = 330;
/** These two must agree with detection.css. The room for waits is fixed, so that the tree holds still. */
const FOOT_HEIGHT = 29;
const WAIT_HEIGHT = 22;
const MAX_WAITS = 3;

interface Scene {
  vocabulary: Vocabulary;
  now: string;
  /** How many lines each node that can wait has for it. */
  lines: number;
  /** The answer to "why?", while one is shown. */
  marks?: Marks;
}

const canWait = ({ tag }: NodeInfo): boolean => !['event', 'or', 'not'].includes(tag);

function Waits({ node, scene: { now, lines } }: { node: NodeInfo; scene: Scene }): ReactNode {
  return (
    <ul className="waits" style={{ height: lines * WAIT_HEIGHT }}>
      {node.waitsFor.slice(0, lines).map(({ key, what, deadline }, index) => (
        <li key={index} className="row">
          {key !== null && <Badge tone="wait">{key}</Badge>}
          <span className="clip grow" title={what}>
            <span className="muted">waits for</span> {what}
          </span>
          {deadline && <span className="muted number">{formatTimeLeft(deadline, now)}</span>}
        </li>
      ))}
      {!node.waitsFor.length && <li className="row muted">Nothing waits here</li>}
    </ul>
  );
}

function toItem(node: NodeInfo, scene: Scene, parent?: NodeInfo, index = 0): TreeItem {
  const { vocabulary, lines, marks } = scene;
  const mark = marks?.get(node.id);
  const waiting = node.waitingCount > 0 || node.waitsFor.length > 0;
  const content = (
    <div
      className="node-card live"
      role="group"
      aria-label={titleOf(node, vocabulary)}
      data-waiting={waiting || undefined}
      data-tone={mark?.tone}
      data-untouched={(marks && !mark) || undefined}
    >
      {mark && (
        <span className="mark" title={mark.text}>
          {mark.word}
        </span>
      )}
      <StepNumber parent={parent} index={index} />
      <NodeFace node={node} vocabulary={vocabulary} />
      {canWait(node) && <Waits node={node} scene={scene} />}
      <div className="foot row">
        <span className="grow muted number">
          {node.tag === 'not' ? (
            'Forbids a match'
          ) : (
            <>
              <strong key={node.occurred} data-flash={node.occurred > 0 || undefined}>
                {formatCount(node.occurred)}
              </strong>{' '}
              occurred
            </>
          )}
        </span>
        {node.waitingCount > 0 && <Badge tone="wait">{formatCount(node.waitingCount)} waiting</Badge>}
      </div>
    </div>
  );
  return {
    id: node.id,
    width: canWait(node) ? BRANCH_WIDTH : EVENT_WIDTH,
    height: faceHeight(node) + FOOT_HEIGHT + (canWait(node) ? lines * WAIT_HEIGHT + 6 : 0),
    content,
    edge: parent?.waiting.some(({ child }) => child === node.id) ? 'waiting' : undefined,
    children: node.children.map((child, place) => toItem(child, scene, node, place)),
  };
}

export function LiveTree({
  tree,
  keyed,
  ...scene
}: Omit<Scene, 'lines'> & { tree: NodeInfo; keyed: boolean }): ReactNode {
  return (
    <section className="pane grow" aria-label="Tree">
      <TreeCanvas root={toItem(tree, { ...scene, lines: keyed ? MAX_WAITS : 1 })} />
    </section>
  );
}
