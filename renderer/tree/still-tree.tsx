import type { Element, Vocabulary } from '../../engine/language/index.ts';
import { NodeFace, StepNumber, faceHeight, faceWidth } from './NodeFace.tsx';
import type { TreeItem } from './TreeCanvas.tsx';

/** A pattern that is only looked at. */
export function stillTree(node: Element, vocabulary: Vocabulary, id = '1', parent?: Element): TreeItem {
  return {
    id,
    width: faceWidth(node),
    height: faceHeight(node),
    content: (
      <div className="node-card">
        <StepNumber parent={parent} index={parent?.children.indexOf(node) ?? 0} />
        <NodeFace node={node} vocabulary={vocabulary} />
      </div>
    ),
    children: node.children.map((child, index) => stillTree(child, vocabulary, `${id}.${index + 1}`, node)),
  };
}
