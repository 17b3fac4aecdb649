/** Runs each entry of a list by itself, so that a change to one leaves the others running. */
import { isSameSetting } from './settings.ts';
import type { BrokerContext, Part } from './service.ts';

export interface EntryRunner<Settings, Entry, Running> {
  /** What stays the same when an entry is edited. No two have the same. */
  identify(entry: Entry): string;
  /**
   * Called for each new or edited entry before any is stopped: the place to import code, and to refuse an entry. If
   * neither `start` nor what it owns has to wait, no event falls between an entry's old version and its new one.
   */
  prepare?(entry: Entry): unknown;
  /** What it opens through this context, or has it own, ends when the entry is edited or removed. */
  start(entry: Entry, context: BrokerContext<Settings>): Running | Promise<Running>;
  /** Called with the identities of the whole list each time that it runs, to drop what is stored for any other. */
  prune?(kept: ReadonlySet<string>): unknown;
}

/** For a list that is not simply a setting. For one that is, use {@link runEntries}. */
export class Entries<Settings, Entry, Running> {
  private readonly started = new Map<string, { entry: Entry; part: Part<Settings>; running: Running }>();
  private order: string[] = [];
  /** So that all stop in this place among the service's resources, whenever they were added. */
  private readonly whole: Part<Settings>;

  constructor(
    context: BrokerContext<Settings>,
    private readonly runner: EntryRunner<Settings, Entry, Running>,
  ) {
    this.whole = context.part();
  }

  /** What `start` gave for each, in the list's order. */
  get running(): Running[] {
    return this.order.filter((key) => this.started.has(key)).map((key) => this.started.get(key)!.running);
  }

  /** If it rejects, some may be stopped, until it is given a list that works. */
  async set(entries: readonly Entry[]): Promise<void> {
    const { runner, started } = this;
    const wanted = new Map(entries.map((entry) => [runner.identify(entry), entry]));
    const changed = [...wanted].filter(([key, entry]) => !isSameSetting(started.get(key)?.entry, entry));
    for (const [, entry] of changed) await runner.prepare?.(entry);
    this.order = [...wanted.keys()];
    for (const key of started.keys()) if (!wanted.has(key)) await this.stop(key);
    for (const [key, entry] of changed) {
      const stopping = this.stop(key);
      if (stopping) await stopping;
      const part = this.whole.part();
      try {
        started.set(key, { entry, part, running: await runner.start(entry, part) });
      } catch (error) {
        await part.dispose();
        throw error;
      }
    }
    await runner.prune?.(new Set(wanted.keys()));
  }

  private stop(key: string): void | Promise<void> {
    const old = this.started.get(key);
    this.started.delete(key);
    return old?.part.dispose();
  }
}

/** Runs the entries of the setting of this name, and follows each change to it. */
export async function runEntries<Name extends string, Settings extends Record<Name, readonly unknown[]>, Running>(
  context: BrokerContext<Settings>,
  name: Name,
  runner: EntryRunner<Settings, Settings[Name][number], Running>,
): Promise<{ readonly running: Running[] }> {
  const entries = new Entries(context, runner);
  const follow = (): Promise<void> => entries.set(context.settings[name]);
  context.followSettings([name], follow);
  await follow();
  return entries;
}
