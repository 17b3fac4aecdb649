/** The configuration's XML, as what it asks for on this computer with this environment. */
import { foldNames } from '../../../engine/language/syntax/fold-names.ts';
import {
  InputError,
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
import type { Configurable } from '../../kernel/control/configurable.ts';

/** Of each XML file, in characters. */
export const MAX_LENGTH = 32 * 2 ** 20;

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
      children: ['variable', 'limit', 'library', 'service', 'listener', 'subscriptions', 'include'],
    },
  ],
  ['variable', { attributes: ['name!', 'default', 'secret'] }],
  ['limit', { attributes: ['name!', 'value!'] }],
  ['library', { attributes: ['path!'] }],
  ['service', { attributes: ['id!', 'state', 'active', 'after'], children: ['setting'] }],
  ['listener', { attributes: ['protocol!', 'port', 'host', 'state', 'after'], children: ['setting'] }],
  ['setting', { attributes: ['name!', 'value!', 'secret'] }],
  ['subscriptions', { attributes: ['folder!'], children: ['subscription'] }],
  ['subscription', { attributes: ['id!', 'owner', 'state'] }],
  ['include', { attributes: ['file!'] }],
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

/** What a subscription's own file cannot say of it. */
export interface SubscriptionWish {
  id: Written;
  owner: string | undefined;
  paused: boolean;
}

export interface Place {
  element: Element;
  attribute?: string | undefined;
}

/** The things of one file. They are read only where they are applied, since no other node needs their variables. */
export interface Part {
  elements: Element[];
  value(element: Element, attribute: string): Written | undefined;
  isForThisSystem(element: Element): boolean;
  /** Throws an `InputError` that points at this place of the file. */
  refuse(place: Place, message: string): never;
}

export interface Configuration extends Pick<Part, 'refuse'> {
  /** Only the services that it names run. */
  minimal: boolean;
  /** A change of the file waits for an admin to apply it. */
  manual: boolean;
  limits: Map<string, Written>;
  libraries: Written[];
  /** By id, in the order of the file. */
  services: Map<string, ServiceWish>;
  folders: Written[];
  subscriptions: Map<string, SubscriptionWish>;
  includes: Written[];
  secrets: Set<string>;
  /** The whole values in which a secret stands. */
  secretValues: Set<string>;
  own: Part;
  /** Reads an included file, with this one's variables. */
  include(text: string, file: string): Part;
}

export interface ProcessEnvironment {
  /** What this broker's features let a file hold. */
  kinds: readonly Configurable[];
  env: Record<string, string | undefined>;
  platform: string;
  /** The text was written for other computers as well. */
  isShared?: boolean;
}

export const thisProcess = (kinds: readonly Configurable[]): ProcessEnvironment => ({
  kinds,
  env: process.env,
  platform: process.platform,
});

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
  private readonly defaults: Map<string, { text?: string; secret: boolean }>;
  private readonly tags: string[];

  constructor(
    document: Document,
    file: string,
    private readonly around: ProcessEnvironment,
    outer?: Reader,
  ) {
    const { secrets = new Set<string>(), secretValues = new Set<string>() } = outer?.result ?? {};
    this.defaults = outer?.defaults ?? (new Map() as Reader['defaults']);
    this.tags = around.kinds.flatMap(({ tag, beside }) => (beside ? [] : tag));
    const including: Reader = outer ?? this;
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
      subscriptions: new Map(),
      includes: [],
      secrets,
      secretValues,
      refuse,
      own: {
        elements: document.root.children.filter(({ tag }) => this.tags.includes(tag)),
        value: (element, attribute) => this.value(element, attribute),
        isForThisSystem: (element) => this.isForThisSystem(element),
        refuse,
      },
      include(text, name) {
        const inner = parse(text, name);
        return new Reader(inner, name, around, including).readIncluded(inner.root);
      },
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
      else if (element.tag === 'subscriptions') this.folder(element);
      else if (element.tag === 'include') result.includes.push(this.value(element, 'file')!);
      else if (element.tag === 'service' || element.tag === 'listener') this.service(element);
    }
  }

  private readIncluded(root: Element): Part {
    this.check(root, ['tocsin']);
    const [attribute] = Object.keys(root.attributes);
    if (attribute)
      this.result.refuse({ element: root, attribute }, `${attribute} belongs in the main file. Move it there.`);
    const element = root.children.find(({ tag }) => !this.tags.includes(tag));
    if (element) this.result.refuse({ element }, `<${element.tag}> belongs in the main file. Move it there.`);
    return this.result.own;
  }

  private folder(element: Element): void {
    const { folders, subscriptions } = this.result;
    folders.push(this.value(element, 'folder')!);
    for (const child of element.children.filter((each) => this.isForThisSystem(each))) {
      const id = this.value(child, 'id')!;
      if (subscriptions.has(id.text)) this.result.refuse(id, `${quote(id.text)} is named twice. Join the two.`);
      const paused = this.choice(child, 'state', ['running', 'paused']);
      subscriptions.set(id.text, { id, owner: this.value(child, 'owner')?.text, paused });
    }
  }

  /** All of the file is checked, with the parts that are for other systems. */
  private check(element: Element, allowed: string[]): void {
    const { tag } = element;
    if (!allowed.includes(tag))
      this.result.refuse({ element }, `<${tag}> cannot stand here. ${suggest(tag, allowed, (word) => `<${word}>`)}`);
    if (!GRAMMAR.has(tag)) return;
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
    if (element.text?.trim()) this.result.refuse({ element }, `<${tag}> holds no text. Put it in an attribute.`);
    for (const child of element.children) this.check(child, tag === 'tocsin' ? [...children, ...this.tags] : children);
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
    let isSecret = false;
    const text = element.attributes[attribute]?.replace(VARIABLE, (whole, name?: string, fallback?: string) => {
      if (whole === '$$') return '$';
      if (name === undefined)
        return this.result.refuse(place, 'A variable is written ${NAME} or ${NAME:-default}. Write $$ for a plain $.');
      const declared = this.defaults.get(name);
      const value = this.around.env[name] || (fallback ?? declared?.text);
      if (value === undefined) {
        unset = `The environment variable ${name} is not set. Set it, or write \${${name}:-default}.`;
        const canWait = this.around.isShared && ['value', 'port', 'host', 'path', 'folder', 'file'].includes(attribute);
        return canWait ? whole : this.result.refuse(place, unset);
      }
      if (value && (declared?.secret || SECRET_NAME.test(name))) {
        this.result.secrets.add(value);
        isSecret = true;
      }
      return value;
    });
    if (isSecret) this.result.secretValues.add(text!);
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
    if (value.text && this.choice(element, 'secret', ['false', 'true']))
      for (const known of [this.result.secrets, this.result.secretValues]) known.add(value.text);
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

function parse(source: string, file: string): Document {
  const text = source.replace(/\r\n?/g, '\n');
  try {
    if (text.length > MAX_LENGTH)
      throw new TextError(`This file can have ${MAX_LENGTH} characters at most. Move some of it to an <include>.`);
    const document = readXml(text, () => true);
    foldNames(document);
    return document;
  } catch (error) {
    throw error instanceof TextError ? refusal(problemAt(text, error.span, error.message), file) : error;
  }
}

/** Throws an `InputError` with the file, the line and the column. */
export function readConfiguration(source: string, file: string, around: ProcessEnvironment): Configuration {
  const document = parse(source, file);
  const reader = new Reader(document, file, around);
  reader.read(document.root);
  return reader.result;
}
