/** The configuration's XML, as what it asks for on this computer with this environment. */
import { foldNames } from '../../../engine/language/syntax/fold-names.ts';
import {
  InputError,
  MAX_DOCUMENT_LENGTH,
  TextError,
  formatProblem,
  locateProblem,
  problemAt,
  quote,
  readXml,
  suggest,
  type Document,
  type Element,
  type Problem,
} from '../../../sdk/internal.ts';

const SYSTEMS = new Map([
  ['linux', 'linux'],
  ['macos', 'darwin'],
  ['windows', 'win32'],
]);
const SECRET_NAME = /PASS|SECRET|TOKEN|KEY|CREDENTIAL/i;
const VARIABLE = /\$\$|\$\{(?:(\w+)(?::-([^}]*))?\})?/g;

/** Each tag's attributes, the required ones first and marked, and the tags that it holds. Every tag also takes `os`. */
const GRAMMAR = new Map<string, { attributes: string[]; children?: string[] }>([
  [
    'tocsin',
    {
      attributes: ['services', 'apply'],
      children: ['variable', 'limit', 'library', 'service', 'listener', 'subscriptions'],
    },
  ],
  ['variable', { attributes: ['name!', 'default', 'secret'] }],
  ['limit', { attributes: ['name!', 'value!'] }],
  ['library', { attributes: ['path!'] }],
  ['service', { attributes: ['id!', 'state', 'active', 'after'], children: ['setting'] }],
  ['listener', { attributes: ['protocol!', 'port', 'host', 'state', 'after'], children: ['setting'] }],
  ['setting', { attributes: ['name!', 'value!', 'secret'] }],
  ['subscriptions', { attributes: ['folder!'] }],
]);

/** A value with its variables filled in, and where it was written. */
export interface Written {
  text: string;
  element: Element;
  attribute: string;
  /** In a cluster: says which of its variables this node lacks. That is a fault only for what needs the value. */
  unset?: string | undefined;
}

export interface ServiceWish {
  id: Written;
  started: boolean;
  active: boolean;
  after?: Written;
  /** By name, which has a dot between the levels of a nested setting. */
  settings: Map<string, Written>;
}

export interface Configuration {
  /** Only the services that it names run. */
  minimal: boolean;
  /** A change of the file waits for an admin to apply it. */
  manual: boolean;
  limits: Map<string, Written>;
  libraries: Written[];
  /** By id, in the order of the file. */
  services: Map<string, ServiceWish>;
  folders: Written[];
  secrets: Set<string>;
  /** Throws an `InputError` that points at this place of the file. */
  refuse(place: { element: Element; attribute?: string }, message: string): never;
}

export interface ProcessEnvironment {
  env: Record<string, string | undefined>;
  platform: string;
  /** The text was written for other computers as well. */
  isShared?: boolean;
}

export function hideSecrets(text: string, secrets: Iterable<string>): string {
  return [...secrets].reduce(
    (rest, secret) => rest.replaceAll(secret, '(hidden)').replaceAll(quote(secret), '"(hidden)"'),
    text,
  );
}

export function refusal(problem: Problem, file: string): InputError {
  return new InputError(formatProblem(problem, file), { line: problem.line, column: problem.column });
}

class Reader {
  readonly result: Configuration;
  private readonly defaults = new Map<string, { text?: string; secret: boolean }>();

  constructor(
    document: Document,
    file: string,
    private readonly around: ProcessEnvironment,
  ) {
    const secrets = new Set<string>();
    const refuse: Configuration['refuse'] = (place, message) => {
      throw refusal(locateProblem(document, place, hideSecrets(message, secrets)), file);
    };
    this.result = {
      minimal: false,
      manual: false,
      limits: new Map(),
      libraries: [],
      services: new Map(),
      folders: [],
      secrets,
      refuse,
    };
  }

  read(root: Element): void {
    const { result } = this;
    this.check(root, ['tocsin']);
    const here = root.children.filter((element) => this.isForThisSystem(element));
    for (const element of here.filter(({ tag }) => tag === 'variable')) {
      const { name, default: text } = element.attributes;
      this.defaults.set(name!, { text, secret: this.choice(element, 'secret', ['false', 'true']) });
    }
    result.minimal = this.choice(root, 'services', ['all', 'named']);
    result.manual = this.choice(root, 'apply', ['live', 'manual']);
    for (const element of here) {
      if (element.tag === 'limit') this.assign(result.limits, element);
      else if (element.tag === 'library') result.libraries.push(this.value(element, 'path')!);
      else if (element.tag === 'subscriptions') result.folders.push(this.value(element, 'folder')!);
      else if (element.tag !== 'variable') this.service(element);
    }
  }

  /** All of the file is checked, with the parts that are for other systems. */
  private check(element: Element, allowed: string[]): void {
    const { tag } = element;
    if (!allowed.includes(tag))
      this.result.refuse({ element }, `<${tag}> cannot stand here. ${suggest(tag, allowed, (word) => `<${word}>`)}`);
    const { attributes, children = [] } = GRAMMAR.get(tag)!;
    const names = [...attributes.map((name) => name.replace('!', '')), ...(tag === 'tocsin' ? [] : ['os'])];
    for (const attribute of Object.keys(element.attributes)) {
      if (!names.includes(attribute))
        this.result.refuse(
          { element, attribute },
          `<${tag}> has no attribute ${quote(attribute)}. ${suggest(attribute, names)}`,
        );
    }
    const missing = names.find((name) => attributes.includes(`${name}!`) && element.attributes[name] === undefined);
    if (missing) this.result.refuse({ element }, `<${tag}> needs ${missing}. Add ${missing}="...".`);
    if (element.text !== undefined) this.result.refuse({ element }, `<${tag}> holds no text. Put it in an attribute.`);
    for (const child of element.children) this.check(child, children);
  }

  private isForThisSystem(element: Element): boolean {
    const names = element.attributes.os?.trim().toLowerCase().split(/\s+/);
    const unknown = names?.find((name) => !SYSTEMS.has(name));
    if (unknown !== undefined)
      this.result.refuse(
        { element, attribute: 'os' },
        `There is no system ${quote(unknown)}. ${suggest(unknown, [...SYSTEMS.keys()])}`,
      );
    return names?.some((name) => SYSTEMS.get(name) === this.around.platform) ?? true;
  }

  private value(element: Element, attribute: string): Written | undefined {
    const place = { element, attribute };
    let unset: string | undefined;
    const text = element.attributes[attribute]?.replace(VARIABLE, (whole, name?: string, fallback?: string) => {
      if (whole === '$$') return '$';
      if (name === undefined)
        return this.result.refuse(place, 'A variable is written ${NAME} or ${NAME:-default}. Write $$ for a plain $.');
      const declared = this.defaults.get(name);
      const value = this.around.env[name] || (fallback ?? declared?.text);
      if (value === undefined) {
        unset = `The environment variable ${name} is not set. Set it, or write \${${name}:-default}.`;
        const canWait = this.around.isShared && ['value', 'port', 'host', 'path', 'folder'].includes(attribute);
        return canWait ? whole : this.result.refuse(place, unset);
      }
      if (value && (declared?.secret || SECRET_NAME.test(name))) this.result.secrets.add(value);
      return value;
    });
    return text === undefined ? undefined : { ...place, text, unset };
  }

  /** Whether it is the second of the two. The first is the default. */
  private choice(element: Element, attribute: string, choices: [string, string]): boolean {
    const text = this.value(element, attribute)?.text ?? choices[0];
    if (!choices.includes(text.toLowerCase()))
      this.result.refuse({ element, attribute }, `${attribute} cannot be ${quote(text)}. ${suggest(text, choices)}`);
    return text.toLowerCase() === choices[1];
  }

  private assign(values: Map<string, Written>, element: Element): void {
    const [name, value] = [this.value(element, 'name')!, this.value(element, 'value')!];
    if (values.has(name.text)) this.result.refuse(name, `${quote(name.text)} is set twice. Remove one.`);
    if (value.text && this.choice(element, 'secret', ['false', 'true'])) this.result.secrets.add(value.text);
    values.set(name.text, value);
  }

  private service(element: Element): void {
    const protocol = this.value(element, 'protocol');
    const id = protocol ? { ...protocol, text: `protocol.${protocol.text.toLowerCase()}` } : this.value(element, 'id')!;
    if (this.result.services.has(id.text)) this.result.refuse(id, `${id.text} is named twice. Join the two.`);
    const settings = new Map<string, Written>();
    for (const each of ['port', 'host'].flatMap((name) => this.value(element, name) ?? []))
      settings.set(each.attribute, each);
    for (const child of element.children) if (this.isForThisSystem(child)) this.assign(settings, child);
    const [stopped, active] = [
      this.choice(element, 'state', ['started', 'stopped']),
      this.choice(element, 'active', ['false', 'true']),
    ];
    if (stopped && active)
      this.result.refuse(
        { element, attribute: 'active' },
        'A stopped service cannot be active. Remove one of the two.',
      );
    this.result.services.set(id.text, { id, started: !stopped, active, after: this.value(element, 'after'), settings });
  }
}

export function isConfiguration(text: string): boolean {
  return /^\s*(?:<\?[^>]*>\s*)?<tocsin[\s/>]/i.test(text.slice(0, 10_000).replace(/<!--[^]*?-->/g, ''));
}

/** Throws an `InputError` with the file, the line and the column. */
export function readConfiguration(source: string, file: string, around: ProcessEnvironment): Configuration {
  const text = source.replace(/\r\n?/g, '\n');
  try {
    if (text.length > MAX_DOCUMENT_LENGTH)
      throw new TextError(`A configuration can have ${MAX_DOCUMENT_LENGTH} characters at most. Shorten it.`);
    const document = readXml(text);
    foldNames(document);
    const reader = new Reader(document, file, around);
    reader.read(document.root);
    return reader.result;
  } catch (error) {
    throw error instanceof TextError ? refusal(problemAt(text, error.span, error.message), file) : error;
  }
}
