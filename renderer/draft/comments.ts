import type { Element } from '../../engine/language/index.ts';

interface Placed {
  node: Element;
  path: string;
  parent: Element | undefined;
}

const everyElement = (node: Element, path = '', parent?: Element): Placed[] => [
  { node, path, parent },
  ...node.children.flatMap((child, at) => everyElement(child, `${path}/${at}`, node)),
];

const headOf = ({ tag, attributes, text }: Element): string =>
  JSON.stringify([tag, Object.entries(attributes).sort(), text]);
const wholeOf = (node: Element): string => `${headOf(node)}(${node.children.map(wholeOf).join()})`;
const nameOf = ({ attributes: { as, name, to } }: Element): string | undefined => as ?? name ?? to;

/** What shows that an element is the one from before, the surest first. */
const SIGNS: ((placed: Placed) => string | undefined)[] = [
  ({ node }) => wholeOf(node),
  ({ node }) => nameOf(node) && `${node.tag} ${nameOf(node)}`,
  ({ node }) => (node.children.length ? `${node.tag} ${node.children.map(wholeOf).join()}` : undefined),
  ({ node, path }) => `${node.tag} ${node.attributes.topic} ${path}`,
  ({ node }) => `${node.tag} ${node.attributes.topic}`,
  ({ node, path }) => `${node.tag} ${path}`,
  ({ node }) => node.tag,
  ({ path }) => path,
];

/** Gives a tree that was read from shorthand the comments of the one that it replaces. Those of a node that has gone stay in its parent. */
export function withCommentsOf(old: Element, original: Element): Element {
  const root = structuredClone(original);
  const [olds, free] = [everyElement(old), new Set(everyElement(root))];
  const heirs = new Map<Element | undefined, Element>();
  for (const signOf of SIGNS) {
    const candidates = new Map<string | undefined, Placed[]>();
    for (const placed of free) candidates.set(signOf(placed), [...(candidates.get(signOf(placed)) ?? []), placed]);
    candidates.delete(undefined);
    const unplaced = olds.filter(({ node }) => !heirs.has(node));
    // Of several that are alike, the one that has kept its place comes first.
    for (const isInPlace of [true, false])
      for (const placed of unplaced.filter(({ node }) => !heirs.has(node))) {
        const heir = candidates
          .get(signOf(placed))
          ?.find((each) => free.has(each) && (!isInPlace || each.path === placed.path));
        if (heir) heirs.set(placed.node, heir.node);
        free.delete(heir!);
      }
  }
  const homes = new Map<Element | undefined, Element>();
  for (const { node, parent } of olds) {
    const heir = heirs.get(node);
    const home = heir ?? homes.get(parent) ?? root;
    homes.set(node, home);
    if (heir && node.comments) heir.comments = node.comments;
    const closing = [
      ...(home.closingComments ?? []),
      ...((!heir && node.comments) || []),
      ...(node.closingComments ?? []),
    ];
    if (closing.length) home.closingComments = closing;
  }
  return root;
}
