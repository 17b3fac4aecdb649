/**
 * The cluster's configuration. A node with `--config` offers its files, the steward keeps the newest offer in the store and
 * applies it, and each node fills in the variables from its own environment.
 */
import { resolve } from 'node:path';
import { InputError, NotFoundError, messageOf, type Log, type Manifest, type Storage } from '../../../sdk/internal.ts';
import { packPackage } from '../../kernel/services/plugin-package.ts';
import type { SettingsText } from '../../kernel/services/setting-sources.ts';
import type { Files } from './files.ts';
import type { ConfigurationManager } from './manager.ts';
import { hideSecrets, readConfiguration, type Configuration, type ProcessEnvironment } from './read.ts';
import { limitsOf, namesOf, settingsOf } from './services.ts';
import { NO_SOURCE, digest, digestOf, type Source, type Target } from './source.ts';

const [OFFERS, LIBRARIES] = ['configuration-offers', 'configuration-libraries'];
const REMEMBERED = 100;

export interface Offer {
  /** The node's name and the file's path. */
  file: string;
  source: Source;
  /** Packed, by path. */
  libraries: Record<string, string>;
}

interface Offers {
  newest?: Omit<Offer, 'libraries'>;
  /** What each file held when it was last offered. */
  files: [file: string, content: string][];
  contents: string[];
}

/** The same for two copies of the files, wherever they lie. */
const contentOf = ({ text, subscriptions, libraries, files = {} }: Source): string =>
  digest([
    text,
    Object.entries(subscriptions).map(([id, own]) => [id, own.text]),
    Object.values(libraries),
    ...Object.entries(files).map(([key, own]) => [key, own.text]),
  ]);

/** This node's own files. */
export class Offerer {
  /** Why they are not offered as they are now. */
  problem: string | undefined;
  private seen: string | undefined;
  private offered: string | undefined;
  private isLooking = false;

  constructor(
    private readonly files: Files,
    private readonly node: string,
    private readonly send: (offer: Offer) => Promise<unknown>,
    private readonly log: Log,
  ) {}

  /** To be called now and then. Files are offered once two looks find them the same, so never half saved. */
  async look(): Promise<void> {
    if (this.isLooking) return;
    this.isLooking = true;
    const source = await this.read().catch((error: unknown) => messageOf(error));
    const isSettled = this.seen === (this.seen = typeof source === 'string' ? source : digestOf(source));
    if (isSettled && typeof source === 'string') this.report(source);
    else if (isSettled) await this.offer(source as Source).catch((error: unknown) => this.report(error));
    this.isLooking = false;
  }

  async offerNow(): Promise<void> {
    await this.offer(await this.read());
  }

  private async read(): Promise<Source> {
    return (await this.files.read()).source;
  }

  private async offer(source: Source): Promise<void> {
    if (this.offered !== digestOf(source)) {
      const libraries: Offer['libraries'] = {};
      for (const path of Object.keys(source.libraries)) libraries[path] = await packPackage(path);
      await this.send({ file: `${this.node}:${resolve(this.files.file)}`, source, libraries });
    }
    [this.offered, this.problem] = [digestOf(source), undefined];
  }

  /** A cluster that has no steward just now is no fault of the file's, and the next look tries again. */
  private report(error: unknown): void {
    if (typeof error !== 'string' && !(error instanceof InputError)) return;
    if (this.problem !== (this.problem = messageOf(error)))
      this.log.error(`The configuration was not applied. ${this.problem}`);
  }
}

/** The steward's: the newest offer, as the files that its configuration manager follows. */
export class OfferedFiles implements Files {
  readonly isSettled = true;
  manager: ConfigurationManager | undefined;

  private constructor(
    private readonly storage: Storage,
    private offers: Offers,
    readonly around: ProcessEnvironment,
  ) {}

  static async load(storage: Storage, around: ProcessEnvironment): Promise<OfferedFiles> {
    const offers = (await storage.list<Offers>(OFFERS)).get('offers');
    return new OfferedFiles(storage, offers ?? { files: [], contents: [] }, around);
  }

  get exists(): boolean {
    return this.offers.newest !== undefined;
  }

  get file(): string {
    return this.offers.newest?.file ?? '';
  }

  /** Its other files and its libraries are on another computer, so a given text is taken with those that were offered. */
  read(given?: string): Promise<Target> {
    const offered = this.offers.newest?.source ?? NO_SOURCE;
    const source = given === undefined ? offered : { ...offered, text: given };
    return new Promise((done) =>
      done({ source, configuration: readConfiguration(source.text, this.file, this.around) }),
    );
  }

  async packed(path: string): Promise<string> {
    const packed = (await this.storage.list<string>(LIBRARIES)).get(path);
    if (packed === undefined) throw new NotFoundError(`The cluster no longer has the library ${path}.`);
    return packed;
  }

  /**
   * Only a change counts, so that nodes with different files do not undo each other each time that one starts: a file
   * that differs from what it was, or one that is new and holds what no file has held.
   */
  async take({ file, source, libraries }: Offer): Promise<void> {
    const { storage } = this;
    const { newest, files, contents } = this.offers;
    const content = contentOf(source);
    const before = files.find(([name]) => name === file)?.[1];
    if (before === content) return;
    const isChange =
      (before !== undefined || !contents.includes(content)) && content !== (newest && contentOf(newest.source));
    this.offers = {
      newest: isChange ? { file, source } : newest,
      files: [...files.filter(([name]) => name !== file), [file, content] as [string, string]].slice(-REMEMBERED),
      contents: [...contents.filter((each) => each !== content), content].slice(-REMEMBERED),
    };
    storage.put(OFFERS, 'offers', this.offers);
    if (!isChange) return storage.saved();
    for (const [path, packed] of Object.entries(libraries)) storage.put(LIBRARIES, path, packed);
    for (const path of this.manager ? (await storage.list(LIBRARIES)).keys() : [])
      if (!(path in this.offers.newest!.source.libraries) && !this.manager!.mayLoad(path))
        storage.delete(LIBRARIES, path);
    await storage.saved();
  }
}

/** Any other node's: the settings that the steward's configuration gives, in this environment. */
export class FollowedConfiguration {
  problem: string | undefined;
  private configuration: Configuration;
  private text: string | undefined;
  private readonly secrets = new Set<string>();

  constructor(private readonly around: ProcessEnvironment) {
    this.configuration = readConfiguration(NO_SOURCE.text, '', around);
  }

  follow({ file, text }: SettingsText): void {
    if (this.text === (this.text = text)) return;
    try {
      this.configuration = readConfiguration(text, file, this.around);
      this.problem = undefined;
      for (const secret of this.configuration.secrets) this.secrets.add(secret);
    } catch (error) {
      this.problem = messageOf(error);
    }
  }

  limits(overrides: unknown): unknown {
    return limitsOf(this.configuration, overrides);
  }

  settings(id: string, manifest: Manifest, overrides: unknown): unknown {
    return settingsOf(this.configuration, id, manifest, overrides);
  }

  namesOf(id: string): string[] {
    return namesOf(this.configuration, id);
  }

  hide(text: string): string {
    return hideSecrets(text, this.secrets);
  }
}
