import { isRecord, problemAt, suggest, quote, toText, type Data, type Problem } from '../../engine/language/index.ts';
import { decodeBody, wideEncoding } from '../text/encoding.ts';
import { YamlError, readYaml, type YamlDocument, type YamlPath } from '../yaml/read.ts';

export interface SigmaFile {
  name: string;
  bytes: Uint8Array;
}

/** Why something cannot be carried over, and where it stands. */
export class Refusal extends Error {
  override readonly name = 'Refusal';

  constructor(
    readonly file: string,
    readonly problem: Problem,
  ) {
    super(problem.message);
  }
}

const MAX_FILE_BYTES = 8 * 2 ** 20;

/** YAML is Unicode. Nothing is guessed or tidied, since a rule's values must stay as they are. */
function textOf({ name, bytes }: SigmaFile): string {
  const refuse = (before: string, message: string): Refusal =>
    new Refusal(name, problemAt(before, { start: before.length, end: before.length }, message));
  if (bytes.length > MAX_FILE_BYTES)
    throw refuse('', `A file of rules can have ${MAX_FILE_BYTES / 2 ** 20} MiB at most.`);
  try {
    return decodeBody(bytes, wideEncoding(bytes));
  } catch {
    throw refuse(
      new TextDecoder().decode(bytes).split('\uFFFD')[0]!,
      'This is not UTF-8. Save the file in that encoding.',
    );
  }
}

/** A value in a file, which can say where it stands. */
export class Part {
  private constructor(
    readonly file: string,
    private readonly document: YamlDocument,
    private readonly path: YamlPath,
    /** Undefined if the file has no such key. */
    readonly data: Data | undefined,
  ) {}

  static documentsOf(file: SigmaFile): Part[] {
    const { name } = file;
    try {
      return readYaml(textOf(file)).map((document) => new Part(name, document, [], document.data));
    } catch (error) {
      throw error instanceof YamlError ? new Refusal(name, error.problem) : error;
    }
  }

  get key(): string {
    return String(this.path.at(-1) ?? 'This');
  }

  get isGiven(): boolean {
    return this.data !== undefined && this.data !== null;
  }

  refuse(message: string, at?: 'key'): Refusal {
    return new Refusal(this.file, this.document.errorAt(this.path, message, at).problem);
  }

  get(key: string): Part {
    const { data } = this;
    return this.child(key, isRecord(data) && Object.hasOwn(data, key) ? data[key] : undefined);
  }

  /** The values of a map. With `known`, any other key is refused. */
  entries(known?: readonly string[]): Part[] {
    if (!this.isGiven) return [];
    if (!isRecord(this.data)) throw this.refuse('Expected a map here, with a name and a colon on each line.');
    const entries = Object.keys(this.data).map((key) => this.get(key));
    const stray = known && entries.find(({ key }) => !known.includes(key));
    if (stray) throw stray.refuse(`${quote(stray.key)} cannot be used here. ${suggest(stray.key, [...known])}`, 'key');
    return entries;
  }

  /** One value counts as a list of one. */
  items(): Part[] {
    const { data } = this;
    return Array.isArray(data) ? data.map((item, at) => this.child(at, item)) : this.isGiven ? [this] : [];
  }

  /** A single value as it was typed. */
  text(): string {
    const { data } = this;
    if (data === undefined || data === null) throw this.refuse(`${this.key} is missing. Add it.`);
    if (typeof data === 'object') throw this.refuse('Expected one value here. If it has a colon, put it in quotes.');
    return typeof data === 'string' ? data : (this.document.spellingAt(this.path) ?? toText(data));
  }

  optionalText(): string | undefined {
    return this.isGiven ? this.text() : undefined;
  }

  texts(): string[] {
    return this.items().map((item) => item.text());
  }

  private child(step: string | number, data: Data | undefined): Part {
    return new Part(this.file, this.document, [...this.path, step], data);
  }
}
