/** A body as XPath sees it. Its nodes are numbered in the order of the text, so that to order two of them costs nothing. */
import { SaxesParser, type SaxesTagNS } from 'saxes';
import { InputError, MAX_XML_DEPTH, isHarmlessXmlFault } from '../../../sdk/internal.ts';

/** The DOM's numbers. */
export const [ELEMENT, ATTRIBUTE, TEXT, INSTRUCTION, COMMENT, DOCUMENT] = [1, 2, 3, 7, 8, 9];
export const XML_NAMESPACE = 'http://www.w3.org/XML/1998/namespace';
/** `lang()` reads the tag anew for each node, and counts no work for that. */
const LONGEST_LANGUAGE = 64;
const NONE: readonly XmlNode[] = [];

/** Has the DOM's names for as much as the library's node tests and functions read. */
export class XmlNode {
  localName: string;
  prefix = '';
  namespaceURI = '';
  attributes = NONE;
  /** The namespaces that an element declares, by prefix. */
  declared: Record<string, string> | undefined;
  /** Its place among the document's `nodes`, and the place after its last descendant. An attribute's is a fraction. */
  order = 0;
  end = 0;
  previous: XmlNode | undefined;
  private language: { value: string } | null = null;

  constructor(
    readonly nodeType: number,
    readonly parentNode: XmlNode | undefined,
    readonly nodeName = '',
    public value = '',
  ) {
    this.localName = nodeName;
  }

  get ownerElement(): XmlNode | undefined {
    return this.parentNode;
  }

  get ownerDocument(): XmlDocument {
    return this.parentNode?.ownerDocument ?? (this as XmlNode as XmlDocument);
  }

  /** `lang()` asks this for `xml:lang`, and nothing asks for another. */
  getAttributeNodeNS(): { value: string } | null {
    return this.language;
  }

  describe({ local, prefix, uri, attributes, ns }: SaxesTagNS): void {
    [this.localName, this.prefix, this.namespaceURI] = [local, prefix, uri];
    const all = Object.values(attributes);
    const own = all.filter(({ name, prefix }) => name !== 'xmlns' && prefix !== 'xmlns');
    if (own.length < all.length) this.declared = ns;
    if (!own.length) return;
    this.attributes = own.map(({ name, value, local, prefix, uri }, index) => {
      const node = new XmlNode(ATTRIBUTE, this, name, value);
      [node.localName, node.prefix, node.namespaceURI] = [local, prefix, uri];
      node.order = this.order + 0.5 + index / (2 * own.length);
      if (name === 'xml:lang') this.language = { value: value.slice(0, LONGEST_LANGUAGE) };
      return node;
    });
  }
}

export class XmlDocument extends XmlNode {
  /** Itself first, and no attributes. */
  readonly nodes: XmlNode[] = [this];
  /** What each prefix stands for where it is first declared. An expression has no other way to declare one. */
  readonly prefixes = new Map([['xml', XML_NAMESPACE]]);
  private ids: Map<string, XmlNode> | undefined;

  /** Throws an `InputError` whose words are the same for every body with that fault. */
  constructor(text: string) {
    super(DOCUMENT, undefined);
    const { nodes, prefixes } = this;
    const open: XmlNode[] = [this];
    let previous: XmlNode | undefined;
    const add = (type: number, name?: string, value?: string): XmlNode => {
      const node = new XmlNode(type, open[open.length - 1], name, value);
      [node.order, node.end, node.previous] = [nodes.length, nodes.push(node), previous];
      return (previous = node);
    };
    const addText = (value: string): void => {
      if (previous?.nodeType === TEXT) previous.value += value;
      else if (value && open.length > 1) add(TEXT, '', value);
    };
    const parser = new SaxesParser({ xmlns: true, position: false });
    parser.on('opentag', (tag) => {
      if (open.length > MAX_XML_DEPTH)
        throw new InputError(`The XML body is nested more than ${MAX_XML_DEPTH} deep, which is too deep for xpath.`);
      const element = add(ELEMENT, tag.name);
      element.describe(tag);
      for (const prefix in element.declared) if (!prefixes.has(prefix)) prefixes.set(prefix, element.declared[prefix]!);
      open.push(element);
      previous = undefined;
    });
    parser.on('closetag', () => ((previous = open.pop()!).end = nodes.length));
    parser.on('text', addText);
    parser.on('cdata', addText);
    parser.on('comment', (value) => add(COMMENT, '', value));
    parser.on('processinginstruction', ({ target, body }) => add(INSTRUCTION, target, body));
    parser.on('doctype', () => {
      throw new InputError('The XML body has a DTD, which xpath refuses.');
    });
    parser.on('error', ({ message }) => {
      if (isHarmlessXmlFault(message)) return;
      throw new InputError(
        message.startsWith('unbound namespace')
          ? 'The XML body uses a namespace prefix that it does not declare, so xpath cannot read it.'
          : 'The XML body is malformed, so xpath cannot read it.',
      );
    });
    parser.write(text).close();
    this.end = nodes.length;
  }

  /** With no DTD to say which attributes are IDs, those named so are. */
  getElementById(id: string): XmlNode | undefined {
    this.ids ??= new Map(
      this.nodes
        .flatMap(({ attributes }) => attributes.filter(({ nodeName }) => nodeName === 'id' || nodeName === 'xml:id'))
        .map(({ value, parentNode }) => [value, parentNode!] as const)
        .reverse(),
    );
    return this.ids.get(id);
  }
}
