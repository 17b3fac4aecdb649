import { NotFoundError, formatTime, type Storage } from '../../../sdk/internal.ts';
import type { Wishes } from './plan.ts';
import { digest, type Source } from './source.ts';

const [STATE, HISTORY] = ['configuration', 'configuration-history'];
const KEPT_VERSIONS = 20;

interface Version {
  version: number;
  time: string;
  changes: string[];
  source: Source;
}

interface State {
  wishes: Wishes;
  libraries: [string, string][];
  /** After a rollback: the digest of the files, which are left alone until they change. */
  setAside?: string;
}

/** What the store remembers of the configuration: what was applied last, and the versions before it. */
export class Past {
  private constructor(
    private readonly storage: Storage,
    public state: State,
    /** Oldest first. */
    readonly versions: Version[],
  ) {}

  static async load(storage: Storage): Promise<Past> {
    const state = (await storage.list<State>(STATE)).get('state') ?? { wishes: {}, libraries: [] };
    const versions = [...(await storage.list<Version>(HISTORY)).values()].sort((a, b) => a.version - b.version);
    return new Past(storage, state, versions);
  }

  get lastSource(): Source | undefined {
    return this.versions.at(-1)?.source;
  }

  sourceOf(version: number): Source {
    const source = this.versions.find((each) => each.version === version)?.source;
    if (!source) throw new NotFoundError(`There is no version ${version}. The last ${KEPT_VERSIONS} are kept.`);
    return source;
  }

  setState(state: State): void {
    this.state = state;
    this.storage.put(STATE, 'state', state);
  }

  /** Gives the new version, unless the last one has this very source. */
  add(source: Source, changes: string[], now: number): Version | undefined {
    const { storage, versions, lastSource } = this;
    if (lastSource && digest(lastSource) === digest(source)) return undefined;
    const version = { version: (versions.at(-1)?.version ?? 0) + 1, time: formatTime(now), changes, source };
    versions.push(version);
    storage.put(HISTORY, String(version.version), version);
    if (versions.length > KEPT_VERSIONS) storage.delete(HISTORY, String(versions.shift()!.version));
    return version;
  }
}
