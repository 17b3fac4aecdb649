/** What the canvas and the forms do to a subscription's tree. Each edit gives a new tree and leaves the old one alone. */
import {
  attributesOf,
  elementAt,
  findTag,
  pathTo,
  type Element,
  type TagSpec,
  type Vocabulary,
} from '../../engine/language/index.ts';

/** Child positions from the root down. */
export type Path = readonly number[];

/** Where a node is dropped. The empty path stands for the canvas itself. */
export interface Target {
  path: Path;
  side: 'before' | 'on' | 'after';
}

export interface Edited {
  root: Element;
  /** The node to select next. */
  selected?: Path;
}

export const isWithin = (path: Path, outer: Path): boolean => outer.every((index, depth) => path[depth] === index);
export const samePath = (a: Path | undefined, b: Path): boolean => a?.length === b.length && isWithin(a, b);

export const isPattern = ({ tag }: Element): boolean => tag !== 'notify';

export function element(tag: string, attributes: Element['attributes'] = {}, children: Element[] = []): Element {
  return { tag, attributes, children };
}

/**
 * A new element, with its tag's examples for the attributes that it cannot do without. An example that names fields is
 * left out: it would pass the check, and then read NULL from the user's own events.
 */
export function fromTag({ name, attributes, oneOf }: TagSpec): Element {
  const needed = attributes.flatMap(({ name, type, required, example }): [string, string][] =>
    (required || name === oneOf?.[0]) && example && type !== 'condition' && type !== 'expression'
      ? [[name, example]]
      : [],
  );
  return element(name, Object.fromEntries(needed));
}

const parentOf = (node: Element, root: Element): Element => elementAt(root, pathTo(node, root)!.slice(0, -1))!;

/** Runs `change` on a copy of the tree. It returns the element to select, if any. */
function edit(original: Element, path: Path, change: (node: Element, root: Element) => Element | void): Edited {
  const root = structuredClone(original);
  const selected = change(elementAt(root, path)!, root);
  return { root, selected: selected ? pathTo(selected, root) : undefined };
}

function replace(node: Element, root: Element, ...others: Element[]): void {
  const { children } = parentOf(node, root);
  children.splice(children.indexOf(node), 1, ...others);
}

export function hasRoom(parent: Element, child: Element, vocabulary: Vocabulary): boolean {
  const { children } = findTag(vocabulary, parent.tag) ?? {};
  if (!children || parent.children.length >= (children.max ?? Infinity)) return false;
  return !children.onlyEvents || child.tag === 'event';
}

const holdsOnlyEvents = ({ tag }: Element, vocabulary: Vocabulary): boolean =>
  findTag(vocabulary, tag)?.children?.onlyEvents ?? false;

function place(root: Element, at: Element, side: Target['side'], added: Element, vocabulary: Vocabulary): void {
  if (at === root) {
    const pattern = root.children.find(isPattern);
    return pattern ? place(root, pattern, side, added, vocabulary) : void root.children.unshift(added);
  }
  if (side === 'on' && hasRoom(at, added, vocabulary)) return void at.children.push(added);

  const parent = parentOf(at, root);
  const confined = holdsOnlyEvents(parent, vocabulary);
  if (side === 'on' && !confined && !added.children.length && hasRoom(added, at, vocabulary)) {
    replace(at, root, added);
    return void added.children.push(at);
  }
  const pair = side === 'before' ? [added, at] : [at, added];
  if (hasRoom(parent, added, vocabulary)) replace(at, root, ...pair);
  else if (confined) place(root, parent, side === 'on' ? 'after' : side, added, vocabulary);
  else replace(at, root, element('seq', {}, pair));
}

/**
 * Adds a node so that no drop is lost. On a node with room it goes inside. On one without, an empty operator wraps
 * that node, and anything else goes beside it: in a new sequence, if the parent is full.
 */
export function insert(original: Element, { path, side }: Target, node: Element, vocabulary: Vocabulary): Edited {
  return edit(original, path, (at, root) => {
    const added = structuredClone(node);
    place(root, at, side, added, vocabulary);
    return added;
  });
}

/** A node cannot move into itself, so that changes nothing. */
export function move(original: Element, from: Path, { path, side }: Target, vocabulary: Vocabulary): Edited {
  return edit(original, from, (moved, root) => {
    if (isWithin(path, from)) return moved;
    const at = elementAt(root, path)!;
    replace(moved, root);
    place(root, at, side, moved, vocabulary);
    return moved;
  });
}

/** Swaps a node with its neighbour, if it has one on that side. */
export function shift(original: Element, path: Path, by: -1 | 1): Edited {
  return edit(original, path, (node, root) => {
    const { children } = parentOf(node, root);
    const index = path.at(-1)!;
    const neighbour = children[index + by];
    if (neighbour && isPattern(neighbour)) [children[index], children[index + by]] = [neighbour, node];
    return node;
  });
}

/** The comments on the node and inside it go with it. */
export function remove(original: Element, path: Path): Edited {
  return edit(original, path, (node, root) => {
    const parent = parentOf(node, root);
    replace(node, root);
    return parent;
  });
}

export function wrap(original: Element, path: Path, tag: TagSpec): Edited {
  return edit(original, path, (node, root) => {
    const wrapper = { ...fromTag(tag), children: [node] };
    replace(node, root, wrapper);
    return wrapper;
  });
}

/** Gives a node another tag. It keeps its children, and the attributes that the new tag takes too. */
export function retag(original: Element, path: Path, tag: TagSpec, vocabulary: Vocabulary): Edited {
  return edit(original, path, (node) => {
    const known = attributesOf(tag, vocabulary).map(({ name }) => name);
    const kept = Object.entries(node.attributes).filter(([name]) => known.includes(name));
    node.tag = tag.name;
    node.attributes = { ...fromTag(tag).attributes, ...Object.fromEntries(kept) };
  });
}

export function append(original: Element, path: Path, child: Element): Edited {
  return edit(original, path, (node) => void node.children.push(child));
}

/** An empty value removes the attribute. What names the element comes first, as people write it. */
export function setAttribute(original: Element, path: Path, name: string, value: string): Edited {
  return edit(original, path, (node) => {
    if (value === '') delete node.attributes[name];
    else if (name === 'id' || name === 'topic') node.attributes = { [name]: value, ...node.attributes };
    if (value !== '') node.attributes[name] = value;
  });
}

export function setText(original: Element, path: Path, text: string): Edited {
  return edit(original, path, (node) => {
    if (text) node.text = text;
    else delete node.text;
  });
}

/** The topic filters of the events in a node. */
export const filtersIn = ({ tag, attributes, children }: Element): string[] =>
  tag === 'event' ? [attributes.topic ?? ''] : children.flatMap(filtersIn);
