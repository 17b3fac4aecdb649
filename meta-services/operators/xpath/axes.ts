import { ATTRIBUTE, ELEMENT, XML_NAMESPACE, XmlNode } from './document.ts';

/** Shows `visit` the nodes of an axis, the nearest first, and may stop once it gives false. `nodes` are the document's. */
export type Axis = (node: XmlNode, visit: (node: XmlNode) => boolean, nodes: readonly XmlNode[]) => unknown;

const ancestorOrSelf: Axis = (start, visit) => {
  for (let node: XmlNode | undefined = start; node && visit(node);) node = node.parentNode;
};

const descendant: Axis = ({ nodeType, order, end }, visit, nodes) => {
  if (nodeType !== ATTRIBUTE) for (let at = order + 1; at < end && visit(nodes[at]!);) at++;
};

/** They stand between an element and its attributes, and are read as attributes are. */
const namespace: Axis = (element, visit) => {
  if (element.nodeType !== ELEMENT) return;
  const inScope = new Map([['xml', XML_NAMESPACE]]);
  for (let node: XmlNode | undefined = element; node; node = node.parentNode)
    for (const prefix in node.declared) if (!inScope.has(prefix)) inScope.set(prefix, node.declared[prefix]!);
  [...inScope].forEach(([prefix, uri], index) => {
    const node = new XmlNode(ATTRIBUTE, element, prefix, uri);
    node.order = element.order + (index + 1) / (2 * inScope.size + 2);
    if (uri) visit(node);
  });
};

export const AXES: Record<string, Axis> = {
  self: (node, visit) => visit(node),
  parent: ({ parentNode }, visit) => parentNode && visit(parentNode),
  ancestor: ({ parentNode }, visit, nodes) => parentNode && ancestorOrSelf(parentNode, visit, nodes),
  'ancestor-or-self': ancestorOrSelf,
  attribute: ({ attributes }, visit) => attributes.every(visit),
  namespace,
  descendant,
  'descendant-or-self': (node, visit, nodes) => visit(node) && descendant(node, visit, nodes),
  child({ nodeType, order, end }, visit, nodes) {
    if (nodeType !== ATTRIBUTE) for (let at = order + 1; at < end && visit(nodes[at]!);) at = nodes[at]!.end;
  },
  'following-sibling'({ nodeType, parentNode, end }, visit, nodes) {
    if (nodeType === ATTRIBUTE || !parentNode) return;
    for (let at = end; at < parentNode.end && visit(nodes[at]!);) at = nodes[at]!.end;
  },
  'preceding-sibling'({ previous }, visit) {
    for (let node = previous; node && visit(node);) node = node.previous;
  },
  following({ nodeType, order, end }, visit, nodes) {
    for (let at = nodeType === ATTRIBUTE ? Math.ceil(order) : end; at < nodes.length && visit(nodes[at]!);) at++;
  },
  preceding({ order }, visit, nodes) {
    // One that has not ended by here is an ancestor.
    for (let at = Math.floor(order) - 1; at > 0; at--) if (nodes[at]!.end <= order && !visit(nodes[at]!)) return;
  },
};
