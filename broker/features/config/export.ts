/** All that people have set up, as the files of a configuration. The same broker always gives the same files. */
import { isUtf8 } from 'node:buffer';
import { readFile, readdir } from 'node:fs/promises';
import { join, relative, sep } from 'node:path';
import { LimitError, UnavailableError } from '../../../sdk/internal.ts';
import type { Configurable, Thing } from '../../kernel/control/configurable.ts';
import { ADMIN } from '../../kernel/interact/authenticator.ts';
import type { Kernel } from '../../kernel/kernel.ts';
import type { ConfigurationExport } from './api.ts';
import { exportServices } from './export-services.ts';
import { essenceOf, layoutOf, schemaOf } from './form.ts';
import { nodeOf, printNode, type Node } from './print.ts';
import { MAX_LENGTH, type Configuration } from './read.ts';
import type { Stock } from './stock.ts';
import { Variables } from './variables.ts';

type Parts = Pick<Kernel, 'choices' | 'plugins' | 'services' | 'settings' | 'subscriptions'>;

/** As it is once it has been read from a file. */
const asRead = (text: string): string =>
  `${text
    .replace(/\r\n?/g, '\n')
    .replace(/^\ufeff/gm, '')
    .normalize()
    .trimEnd()}\n`;

const inOrder = new Intl.Collator('en', { numeric: true });
const byName = ([a]: [string, unknown], [b]: [string, unknown]): number => inOrder.compare(a, b) || (a < b ? -1 : 1);

class Export {
  readonly files: ConfigurationExport['files'] = [];
  readonly remarks: string[] = [];
  private readonly stems = new Set<string>();
  /** Each subscription's path, without its ending. */
  private readonly paths = new Map<string, string>();

  constructor(
    private readonly kernel: Parts,
    private readonly stock: Stock,
    private readonly variables: Variables,
  ) {}

  addXml(path: string, root: Node): void {
    const text = printNode(root);
    if (text.length > MAX_LENGTH)
      throw new LimitError(
        `${path} would have ${text.length} characters, and can have ${MAX_LENGTH}. Make a backup instead.`,
      );
    this.add(path, text);
  }

  async plugins(): Promise<Node[]> {
    const { plugins } = this.kernel;
    const nodes: Node[] = [];
    for (const [name, { error }] of plugins
      .list()
      .map((each): [string, typeof each] => [each.name, each])
      .sort(byName)) {
      if (error) {
        this.remarks.push(`The plug-in ${name} is left out, since it is not loaded: ${error}`);
        continue;
      }
      const [from, path] = [
        plugins.folderOf(name)!,
        this.stemFor('plugins', name.replace(/^@/, '').replace(/[^\w.-]/g, '-')),
      ];
      for (const entry of await readdir(from, { recursive: true, withFileTypes: true })) {
        const file = join(entry.parentPath, entry.name);
        // Each broker puts its own SDK there.
        if (!entry.isFile() || file.startsWith(join(from, 'node_modules', 'tocsin', sep))) continue;
        const bytes = await readFile(file);
        const encoding = isUtf8(bytes) ? 'utf8' : 'base64';
        this.files.push({
          path: `${path}/${relative(from, file).replaceAll(sep, '/')}`,
          text: bytes.toString(encoding),
          encoding,
        });
      }
      nodes.push({ tag: 'library', attributes: { path } });
    }
    return nodes;
  }

  subscriptions(): Node[] {
    const children: Node[] = [];
    const entries = this.kernel.subscriptions.all().map((entry): [string, typeof entry] => [entry.stored.id, entry]);
    for (const [id, { stored, reason }] of entries.sort(byName)) {
      const path = this.stemFor(reason === undefined ? 'subscriptions' : 'suspended', id);
      this.paths.set(id, path);
      this.add(`${path}.xml`, asRead(stored.xml));
      const owner = stored.owner === ADMIN.name ? undefined : stored.owner;
      if (reason !== undefined)
        this.remarks.push(`${path}.xml is not loaded with the rest, since it cannot run: ${reason}`);
      else if (owner !== undefined || stored.paused)
        children.push({ tag: 'subscription', attributes: { id, owner, state: stored.paused ? 'paused' : undefined } });
    }
    const isAny = [...this.paths.values()].some((path) => path.startsWith('subscriptions/'));
    return isAny ? [{ tag: 'subscriptions', attributes: { folder: 'subscriptions' }, children }] : [];
  }

  /** After the subscriptions. */
  async things(kind: Configurable): Promise<Node[]> {
    const all = await this.stock.all(kind).catch((error: unknown) => {
      if (!(error instanceof UnavailableError)) throw error;
      this.remarks.push(`The ${kind.plural} are left out. ${error.message}`);
      return [];
    });
    const schema = schemaOf(layoutOf(kind).written);
    const children: Node[] = [];
    for (const [name, thing] of [...all].sort(byName)) {
      const key = String(thing[kind.key]);
      if (kind.beside) {
        this.add(this.paths.get(key)! + kind.beside, asRead(thing.text as string));
        continue;
      }
      const { writtenFields } = layoutOf(kind);
      const { [kind.key]: _, ...rest } = essenceOf(
        { ...thing, ...(await this.attach(kind, thing, key)) },
        writtenFields,
      );
      const hidden = this.variables.replace(name, rest, schema, kind.isSecret?.bind(kind));
      children.push(nodeOf(kind.tag, { ...hidden, [kind.key]: thing[kind.key] }, writtenFields));
    }
    if (!children.length) return [];
    if (kind.leftOut) this.remarks.push(kind.leftOut);
    const file = `${kind.plural}.xml`;
    this.addXml(file, { tag: 'tocsin', children });
    return [{ tag: 'include', attributes: { file } }];
  }

  private async attach({ attachment, plural }: Configurable, thing: Thing, key: string): Promise<Thing> {
    if (!attachment) return {};
    const { text, options } = await attachment.write(thing);
    const file = this.stemFor(plural, key) + attachment.extension;
    this.add(file, text);
    return { file, ...options };
  }

  private add(path: string, text: string): void {
    this.files.push({ path, text, encoding: 'utf8' });
  }

  /** Names that differ only in case are one file on most computers, so the later ones get folders of their own. */
  private stemFor(folder: string, name: string): string {
    let stem = `${folder}/${name}`;
    for (let count = 2; this.stems.has(stem.toLowerCase()); count++) stem = `${folder}/~${count}/${name}`;
    this.stems.add(stem.toLowerCase());
    return stem;
  }
}

/** @param isFromFiles Whether a text holds a secret of the present configuration. */
export async function exportAll(
  kernel: Parts,
  stock: Stock,
  configuration: Configuration | undefined,
  isFromFiles: (text: string) => boolean = () => false,
): Promise<ConfigurationExport> {
  const variables = new Variables(isFromFiles);
  const made = new Export(kernel, stock, variables);
  const nodes = [...(await made.plugins()), ...exportServices(kernel, configuration, variables)];
  const folder = made.subscriptions();
  for (const kind of stock.kinds) nodes.push(...(await made.things(kind)));
  const needed = [...variables.meanings].sort(byName);
  const declared = needed.map(([name]): Node => ({ tag: 'variable', attributes: { name, secret: true } }));
  const attributes = { apply: configuration?.manual ? 'manual' : undefined };
  made.addXml('tocsin.xml', { tag: 'tocsin', attributes, children: [...declared, ...nodes, ...folder] });
  return {
    files: made.files.sort((a, b) => (a.path < b.path ? -1 : 1)),
    variables: needed.map(([name, meaning]) => ({ name, meaning })),
    remarks: made.remarks,
  };
}
