import { NotFoundError, formatTime, type Storage } from '../../../sdk/internal.ts';
import type { Wishes } from './plan.ts';
import { digest, digestOf, type Source, type SourceFile } from './source.ts';

const [STATE, HISTORY, FILES] = ['configuration', 'configuration-history', 'configuration-files'];
const KEPT_VERSIONS = 20;

interface Version {
  version: number;
  time: string;
  changes: string[];
  source: Source;
}

interface State {
  wishes: Wishes;
  /** How each thing and library stood in the broker once it was applied. */
  prints: Wishes;
  libraries: [string, string][];
  /** The digest of files that a conflict holds back. */
  held?: string;
  /** After a rollback: the digest of the files, which are left alone until they change. */
  setAside?: string;
}

const withTexts = (source: Source, change: (text: string) => string): Source => {
  const each = ([key, { file, text }]: [string, SourceFile]): [string, SourceFile] => [
    key,
    { file, text: change(text) },
  ];
  return source.files ? { ...source, files: Object.fromEntries(Object.entries(source.files).map(each)) } : source;
};

/** What the store remembers of the configuration: what was applied last, and the versions before it. */
export class Past {
  private constructor(
    private readonly storage: Storage,
    public state: State,
    /** Oldest first. Their sources have digests in the place of the texts of `files`, since most versions have the same tables. */
    readonly versions: Version[],
    private readonly texts: Map<string, string>,
  ) {}

  static async load(storage: Storage): Promise<Past> {
    const stored = (await storage.list<State>(STATE)).get('state');
    // Format 2 had this name for the limits, and no prints.
    const { 'limits all': limits, ...wishes } = stored?.wishes ?? {};
    const state = {
      libraries: [],
      prints: {},
      ...stored,
      wishes: { ...wishes, ...(limits && { 'settings limits': limits }) },
    };
    const versions = [...(await storage.list<Version>(HISTORY)).values()].sort((a, b) => a.version - b.version);
    return new Past(storage, state, versions, await storage.list<string>(FILES));
  }

  get lastSource(): Source | undefined {
    const last = this.versions.at(-1);
    return last && this.sourceOf(last.version);
  }

  sourceOf(version: number): Source {
    const source = this.versions.find((each) => each.version === version)?.source;
    if (!source) throw new NotFoundError(`There is no version ${version}. The last ${KEPT_VERSIONS} are kept.`);
    return withTexts(source, (key) => this.texts.get(key)!);
  }

  setState(state: State): void {
    this.state = state;
    this.storage.put(STATE, 'state', state);
  }

  /** Gives the new version, unless the last one has this very source. */
  add(source: Source, changes: string[], now: number): Version | undefined {
    const { storage, versions, texts, lastSource } = this;
    if (lastSource && digestOf(lastSource) === digestOf(source)) return undefined;
    const slim = withTexts(source, (text) => {
      const key = digest(text);
      if (!texts.has(key)) storage.put(FILES, key, text);
      texts.set(key, text);
      return key;
    });
    const version = { version: (versions.at(-1)?.version ?? 0) + 1, time: formatTime(now), changes, source: slim };
    versions.push(version);
    storage.put(HISTORY, String(version.version), version);
    if (versions.length > KEPT_VERSIONS) storage.delete(HISTORY, String(versions.shift()!.version));
    const used = new Set(versions.flatMap((each) => Object.values(each.source.files ?? {}).map(({ text }) => text)));
    for (const key of texts.keys()) if (!used.has(key) && texts.delete(key)) storage.delete(FILES, key);
    return version;
  }
}
