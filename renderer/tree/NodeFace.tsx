import { Ampersand, Ban, ChevronsRight, GitFork, Icon, Puzzle, Zap, type LucideIcon } from 'lucide-react';
import type { ReactNode } from 'react';
import { findTag, type Element, type Vocabulary } from '../../engine/language/index.ts';

/** The language's own tags. An operator brings its icon in its manifest. */
const ICONS = new Map<string, LucideIcon>([
  ['event', Zap],
  ['seq', ChevronsRight],
  ['and', Ampersand],
  ['or', GitFork],
  ['not', Ban],
]);

const [MIN_WIDTH, MAX_WIDTH] = [164, 290];
const HEAD_HEIGHT = 40;
const LINE_HEIGHT = 18;
const LINES_MARGIN = 7;

type Described = Pick<Element, 'tag' | 'attributes'>;

export function TagIcon({ tag, vocabulary }: { tag: string; vocabulary: Vocabulary }): ReactNode {
  const { service, icon } = findTag(vocabulary, tag) ?? {};
  const stock = { Icon: ICONS.get(tag) ?? Puzzle };
  const branchTone = service ? 'operator' : 'accent';
  return (
    <span className="tag-icon" data-tone={tag === 'event' ? 'event' : branchTone}>
      {/* A plug-in's text is only ever the value of `d`, so it can draw lines and nothing else. */}
      {icon ? <Icon iconNode={[['path', { d: icon, key: 'path' }]]} /> : <stock.Icon />}
    </span>
  );
}

/** An event goes by its topic, and any other node by its tag's title. */
export function titleOf({ tag, attributes }: Described, vocabulary: Vocabulary): string {
  return (tag === 'event' && attributes.topic) || (findTag(vocabulary, tag)?.title ?? tag);
}

function linesOf({ tag, attributes }: Described): [string, string][] {
  return Object.entries(attributes).filter(([name]) => name !== 'as' && !(tag === 'event' && name === 'topic'));
}

/** Wide enough for most titles and conditions, and no wider, so that a tree fits without shrinking. */
export function faceWidth(node: Described): number {
  const { topic = '', as = '' } = node.attributes;
  const head = 52 + 7.2 * Math.max(topic.length, 12) + (as ? 20 + 6 * as.length : 0);
  const lines = linesOf(node).map(([name, value]) => 30 + 6.5 * name.length + 7 * value.length);
  return Math.round(Math.min(MAX_WIDTH, Math.max(MIN_WIDTH, head, ...lines)));
}

/** Of a face with its card's border. It must agree with tree.css. */
export function faceHeight(node: Described): number {
  const { length } = linesOf(node);
  return HEAD_HEIGHT + (length && length * LINE_HEIGHT + LINES_MARGIN);
}

/** What a node says of itself on any canvas: its kind, its alias and its attributes. */
export function NodeFace({ node, vocabulary }: { node: Described; vocabulary: Vocabulary }): ReactNode {
  const title = titleOf(node, vocabulary);
  return (
    <span className="node-face">
      <span className="row head">
        <TagIcon tag={node.tag} vocabulary={vocabulary} />
        <strong className="clip grow" title={title}>
          {title}
        </strong>
        {node.attributes.as && (
          <span className="badge" data-tone="plain" title="Its alias">
            {node.attributes.as}
          </span>
        )}
      </span>
      {linesOf(node).map(([name, value]) => (
        <span key={name} className="line clip" title={value}>
          <span className="muted">{name}</span> <code>{value}</code>
        </span>
      ))}
    </span>
  );
}

/** The place of a child in a sequence or a run, where order matters. */
export function StepNumber({ parent, index }: { parent?: Described; index: number }): ReactNode {
  return (parent?.tag === 'seq' || parent?.tag === 'run') && <span className="step-number">{index + 1}</span>;
}
