import {
  ConflictError,
  NotFoundError,
  Signal,
  fromProblemDetails,
  quote,
  toProblemDetails,
  type Manifest,
  type Storage,
} from '../../../sdk/internal.ts';
import { ADMIN } from '../../kernel/interact/authenticator.ts';
import { BrokerLimits } from '../../kernel/services/limits.ts';
import { Turns } from '../../kernel/services/turns.ts';
import type { ConfigurationChange, ConfigurationStatus } from './api.ts';
import type { Files } from './files.ts';
import { Ownership } from './ownership.ts';
import { Past } from './past.ts';
import {
  RANKS,
  copyOf,
  isConflict,
  manifestsOf,
  planSteps,
  splitName,
  wishesOf,
  type StepContext,
  type Step,
  type Wishes,
} from './plan.ts';
import { hideSecrets, readConfiguration, type Configuration } from './read.ts';
import { Run } from './run.ts';
import { besideFile, limitsOf, namesOf, orderServices, settingsOf } from './services.ts';
import { NO_SOURCE, digest, digestOf, type Source, type Target } from './source.ts';
import type { Stock } from './stock.ts';
import { planThings, someOf, type ThingPlan } from './thing-plan.ts';
import { readValues } from './values.ts';
import { readWanted, type WantedThings } from './wanted.ts';

const MOST_RECORDED = 200;
/** A shorter one is in many texts by chance. */
const SHORTEST_SOUGHT = 8;

interface How {
  force?: boolean;
  /** The files are left alone until they change. */
  setAside?: boolean;
  /** Taken to have been applied, in the place of what was. */
  assumed?: Wishes;
}

const targetOf = ({ file, around }: Files, source: Source): Target => ({
  source,
  configuration: readConfiguration(source.text, file, around),
});

/** Its variables may be gone, and then there is no going back to it. That is an error where only an admin may go on. */
function lastTarget(files: Files, { lastSource }: Past): Target | undefined {
  try {
    return lastSource && targetOf(files, lastSource);
  } catch (error) {
    if (!/\bapply\s*=\s*["']manual/i.test(lastSource!.text)) return undefined;
    const { detail, ...rest } = toProblemDetails(error);
    throw fromProblemDetails({
      ...rest,
      detail: `In the version that was applied last, ${detail} To start with the file as it is now, add --apply-config.`,
    });
  }
}

const inOrder = (...steps: Step[][]): Step[] => steps.flat().sort((a, b) => a.rank - b.rank);

const shown = ({ name, text, conflict }: Step): ConfigurationChange => ({ name, text, conflict });

/**
 * Keeps the broker as one XML file says. It remembers what it applied last, and applies only what has changed since. So
 * a change made in the console stands until the file changes that same thing, and then an admin has to choose.
 */
export class ConfigurationManager {
  /** Emitted when {@link inForce} may have changed. */
  readonly changed = new Signal();
  private readonly turns = new Turns();
  /** The configuration that each service takes its settings from, where that is not the present one. */
  private readonly settled = new Map<string, Configuration>();
  private readonly secrets = new Set<string>();
  private readonly secretValues = new Set<string>();
  private readonly wanted = new WeakMap<Source, Promise<WantedThings>>();
  private context!: StepContext;
  private stock!: Stock;
  /** At the start: files that differ from what the broker starts with, or why they cannot be read. */
  private waiting: Target | Error | undefined;
  /** What of the files took effect as the services started. */
  private readonly early: Wishes = {};
  private error: string | undefined;
  /** What the files came to at the last look, and when they were last acted on. */
  private seen: string;
  private tried: string;
  /** What a change that is under way leads to. */
  private coming: Target | undefined;
  /** The store is as it should be, and the start changes nothing. */
  private isResumed = false;
  private looking = false;
  private closed = false;

  private constructor(
    private readonly files: Files,
    private readonly past: Past,
    private target: Target,
    tried: string,
  ) {
    this.seen = this.tried = tried;
    this.remember(target.configuration);
  }

  /**
   * The broker starts as the files say, or not at all. But a restart applies nothing that was being held: by
   * `apply="manual"`, a rollback or a conflict. It then starts with what was applied last, unless it is told to `apply`.
   */
  static async begin(files: Files, storage: Storage, apply = false): Promise<ConfigurationManager> {
    const past = await Past.load(storage);
    const now = await files.read().catch((error: unknown) => error as Error);
    const tried = now instanceof Error ? digest(now.message) : digestOf(now.source);
    if (apply) past.state.setAside = undefined;
    const last = apply ? undefined : lastTarget(files, past);
    const { setAside, held } = past.state;
    if (last && digestOf(last.source) !== tried && (last.configuration.manual || [setAside, held].includes(tried)))
      return Object.assign(new ConfigurationManager(files, past, last, tried), { waiting: now });
    if (now instanceof Error) throw now;
    return new ConfigurationManager(files, past, now, tried);
  }

  /** For a new steward, whom nothing in the files may keep from starting: it goes on with what was applied last. */
  static async resume(files: Files, storage: Storage): Promise<ConfigurationManager> {
    const past = await Past.load(storage);
    const applied = (files.exists && past.lastSource) || NO_SOURCE;
    let [target, error] = [targetOf(files, NO_SOURCE), undefined as string | undefined];
    try {
      target = targetOf(files, applied);
    } catch (cause) {
      error = toProblemDetails(cause).detail;
      target = { ...target, source: applied };
    }
    const manager = new ConfigurationManager(files, past, target, past.state.setAside ?? digestOf(applied));
    return Object.assign(manager, { isResumed: true, error });
  }

  get exists(): boolean {
    return this.files.exists;
  }

  /** The text that services take their settings from. */
  get inForce(): { file: string; text: string } {
    return { file: this.files.file, text: (this.coming ?? this.target).source.text };
  }

  /** Whether a rollback might. */
  mayLoad(library: string): boolean {
    return this.past.versions.some(({ source }) => library in source.libraries);
  }

  limits(overrides: unknown): unknown {
    return limitsOf(this.target.configuration, overrides);
  }

  settings(id: string, manifest: Manifest, overrides: unknown): unknown {
    return settingsOf(this.settled.get(id) ?? this.target.configuration, id, manifest, overrides);
  }

  namesOf(id: string): string[] {
    return namesOf(this.target.configuration, id);
  }

  /** What is in force. */
  get configuration(): Configuration {
    return this.target.configuration;
  }

  get ownership(): Ownership {
    return new Ownership(this.context, this.stock, this.past.state, this.target.configuration);
  }

  /** For an export, which must hold none of the files' secrets. */
  async secretTest(): Promise<(text: string) => boolean> {
    // A new steward has not read the things yet.
    await this.wantedBy(this.target).catch(() => undefined);
    const sought = [...this.secrets].filter(({ length }) => length >= SHORTEST_SOUGHT);
    return (text) => this.secretValues.has(text) || sought.some((secret) => text.includes(secret));
  }

  hide(text: string): string {
    return hideSecrets(text, this.secrets);
  }

  /** Before anything starts: settles which services will. Gives those that must, in their order. */
  prepare(kernel: StepContext['kernel'], stock: Stock): string[] {
    const { services, choices } = kernel;
    const settle: StepContext['settle'] = (id, configuration) => {
      const old = this.settled.get(id) ?? this.target.configuration;
      this.settled.set(id, configuration);
      return old;
    };
    this.context = { kernel, settle, libraries: new Map(this.past.state.libraries), files: this.files };
    this.stock = stock;
    if (this.isResumed) return [];
    const { wishes } = this.past.state;
    const changesOf = (target: Target): [name: string, value: string | undefined, conflict: boolean][] => {
      const wanted = wishesOf(kernel, target, target.configuration.libraries.length > 0);
      return [...new Set([...Object.keys(wanted), ...Object.keys(wishes)])]
        .filter((name) => /^(?:settings|service|active) /.test(name) && wishes[name] !== wanted[name])
        .map((name) => [
          name,
          wanted[name],
          isConflict(kernel, target.configuration, name, wishes[name], wanted[name]),
        ]);
    };
    const last = changesOf(this.target).some(([, , conflict]) => conflict) ? this.earlier() : undefined;
    if (last) [this.waiting, this.target] = [this.target, last];
    this.remember(this.target.configuration);
    for (const [name, value = '', conflict] of changesOf(this.target)) {
      const [what, which] = splitName(name);
      if (conflict) continue;
      if (what === 'settings') {
        // The services read their settings, and the broker its limits, as they start.
        if (value) wishes[name] = value;
        else delete wishes[name];
        choices.setSettings(which, besideFile(this.target.configuration, which, choices.settingsOf(which)));
      } else if (what === 'service' && value) choices.setStarted(which, value === 'started');
      else if (what === 'active' && services.ids.includes(value)) {
        services.activate(value);
        choices.setActive(which as never, value);
      }
      if (value) this.early[name] = value;
    }
    const lenient = this.target.configuration.libraries.length > 0;
    return orderServices(this.target.configuration, manifestsOf(kernel), lenient).filter(
      (id) => choices.isStarted(id) !== false,
    );
  }

  /** Once the broker runs: applies the rest. A conflict is left for an admin, and is no reason not to start. */
  async start(): Promise<void> {
    if (this.isResumed) return;
    const { waiting } = this;
    const { log } = this.context.kernel;
    const setAside = this.past.state.setAside === this.tried;
    await this.turns.take(async () => {
      await this.change(this.target, { setAside }).catch(async (error: unknown) => {
        if (!(error instanceof ConflictError)) throw error;
        // None of it is to hold, and the services have started as it says.
        const last = this.earlier();
        if (last) await this.change(last, { assumed: this.early }).catch((failure: unknown) => this.report(failure));
        this.hold(error);
      });
      if (waiting instanceof Error) this.report(waiting);
      else if (waiting && !setAside && this.target.configuration.manual)
        log.warn('The configuration has changes that wait for an admin, so the broker has started without them.');
      else if (waiting && !setAside) await this.change(waiting).catch((error: unknown) => this.hold(error));
    });
    const overridden = await this.ownership.overridden();
    if (overridden.length)
      log.warn(`What was set in the console overrides the configuration for ${someOf(overridden)}.`);
  }

  /** To be called now and then. Files are applied once two looks find them the same, so never half saved. */
  async look(): Promise<void> {
    if (this.looking || this.closed || !this.exists || this.target.configuration.manual) return;
    this.looking = true;
    const files = await this.files.read().catch((error: unknown) => error as Error);
    const now = files instanceof Error ? digest(files.message) : digestOf(files.source);
    const due = (this.files.isSettled || now === this.seen) && now !== this.tried;
    this.seen = now;
    if (due) {
      this.tried = now;
      if (files instanceof Error) this.report(files);
      else await this.turns.take(() => this.change(files)).catch((error: unknown) => this.hold(error));
    }
    this.looking = false;
  }

  async status(): Promise<ConfigurationStatus> {
    return {
      file: this.files.file,
      overridden: await this.ownership.overridden(),
      error: this.error,
      history: this.past.versions.map(({ source: _source, ...version }) => version).reverse(),
    };
  }

  /** What applying the file, or this text in its place, would do. */
  async preview(text?: string): Promise<ConfigurationChange[]> {
    const target = await this.files.read(text);
    const plan = this.plan(target, true);
    const things = await this.planThings(target);
    const steps = inOrder(plan.steps, things.steps);
    // Until a library is loaded, a service started or a table stored, what it brings is unknown.
    const brings = ({ name }: Step): boolean =>
      /^(?:library|service) /.test(name) ||
      this.stock.kinds.some(({ tag, attachment }) => attachment && name.startsWith(`${tag} `));
    if (!steps.some(brings)) plan.check();
    return steps.map(shown);
  }

  apply(force: boolean): Promise<ConfigurationChange[]> {
    return this.turns.take(async () => {
      const files = await this.files.read();
      this.tried = digestOf(files.source);
      // The watcher will not try these files again, so the reason has to be kept here.
      return this.change(files, { force }).catch((error: unknown) => {
        this.hold(error);
        throw error;
      });
    });
  }

  rollBack(version: number, force: boolean): Promise<ConfigurationChange[]> {
    return this.turns.take(async () =>
      this.change(targetOf(this.files, this.past.sourceOf(version)), { force, setAside: true }),
    );
  }

  /** Makes one thing that the console has overridden as the version in force has it. Whatever waits goes on waiting. */
  revert(name: string): Promise<ConfigurationChange[]> {
    return this.turns.take(async () => {
      if (!(await this.ownership.overridden()).includes(name))
        throw new NotFoundError(`${quote(name)} is not overridden. The configuration's status names what is.`);
      const [{ error }, { setAside, held }] = [this, this.past.state];
      const assumed = { [name]: 'overridden', [name.replace(/^subscription /, 'paused ')]: 'overridden' };
      const changes = await this.change(this.target, { force: true, assumed });
      this.past.setState({ ...this.past.state, setAside, held });
      this.error = error;
      return changes;
    });
  }

  /** Resolves once no change is under way, and none follows. */
  close(): Promise<void> {
    this.closed = true;
    return this.turns.take(() => Promise.resolve());
  }

  /** The version that was applied last, if it is another than the broker is starting with. */
  private earlier(): Target | undefined {
    const last = lastTarget(this.files, this.past);
    return last && digestOf(last.source) !== digestOf(this.target.source) ? last : undefined;
  }

  private remember({ secrets, secretValues }: Configuration): void {
    for (const secret of secrets) this.secrets.add(secret);
    for (const value of secretValues) this.secretValues.add(value);
  }

  private report(error: unknown): void {
    this.error = this.hide(toProblemDetails(error).detail);
    this.context.kernel.log.error(`The configuration was not applied. ${this.error}`);
  }

  /** For the files that were tried last. */
  private hold(error: unknown): void {
    if (error instanceof ConflictError) this.past.setState({ ...this.past.state, held: this.tried });
    this.report(error);
  }

  private wantedBy(target: Target): Promise<WantedThings> {
    const { source, configuration } = target;
    if (!this.wanted.has(source))
      this.wanted.set(
        source,
        readWanted(target, this.stock.kinds).finally(() => this.remember(configuration)),
      );
    return this.wanted.get(source)!;
  }

  private async planThings(target: Target, assumed: Wishes = {}): Promise<ThingPlan> {
    const { things } = await this.wantedBy(target);
    const { wishes, prints } = this.past.state;
    return planThings(this.stock, { wishes: { ...wishes, ...assumed }, prints }, things, target.source);
  }

  private plan(target: Target, mayLoad: boolean, done: Wishes = {}): ReturnType<typeof planSteps> & { wanted: Wishes } {
    const { configuration, source } = target;
    const old = { ...this.past.state.wishes, ...done };
    const loads = Object.entries(source.libraries).some(([path, version]) => old[`library ${path}`] !== version);
    readValues(configuration, configuration.limits, BrokerLimits, { name: 'the limits' });
    const wanted = wishesOf(this.context.kernel, target, mayLoad && loads);
    return { ...planSteps(this.context, old, wanted, target), wanted };
  }

  /** All of it, or none. */
  private async change(
    target: Target,
    { force = false, setAside = false, assumed = {} }: How = {},
  ): Promise<ConfigurationChange[]> {
    if (this.closed) return [];
    const { subscriptions, services, log } = this.context.kernel;
    const findBroken = subscriptions.watchRunning();
    const refuseIfBroken = (): void => {
      const broken = findBroken();
      if (broken)
        throw new ConflictError(`The subscription ${broken.stored.id} would stop running, and say: ${broken.reason}`);
    };
    const run = new Run();
    this.remember(target.configuration);
    try {
      const things = await this.planThings(target, assumed);
      const first = this.plan(target, true, assumed);
      const conflicts = inOrder(first.steps, things.steps).flatMap(({ name, conflict }) =>
        conflict && !force ? name : [],
      );
      if (conflicts.length)
        throw new ConflictError(
          `Both the configuration and someone in the broker have changed ${someOf(conflicts)}. Make the two agree, or use force.`,
        );
      this.coming = target;
      this.changed.emit();
      // The libraries first, with the new settings for what they bring. The rest is planned anew, knowing that.
      for (const id of target.configuration.services.keys())
        if (!services.ids.includes(id)) this.settled.set(id, target.configuration);
      await run.take(first.steps.filter(({ rank }) => rank === RANKS.library));
      const loaded = Object.fromEntries(run.done.map(({ name }) => [name, first.wanted[name]!]));
      const { steps, check, wanted } = this.plan(target, false, { ...assumed, ...loaded });
      const all = inOrder(steps, things.steps);
      const between = (from: number, to = Infinity): Step[] => all.filter(({ rank }) => rank >= from && rank < to);
      await run.take(between(0, RANKS.subscription));
      check();
      await run.take(between(RANKS.subscription, RANKS.deleteLast));
      await run.retry();
      refuseIfBroken();
      const lasts = new Set(between(RANKS.deleteLast, RANKS.stop).map(({ name }) => name));
      const owned = subscriptions
        .running()
        .find(({ stored }) => stored.owner !== ADMIN.name && lasts.has(`account ${stored.owner}`))?.stored;
      if (owned)
        throw new ConflictError(
          `The account ${owned.owner} owns the subscription ${owned.id}, which would stop running. Give that another owner first.`,
        );
      await run.take(between(RANKS.deleteLast));
      await run.retry();
      refuseIfBroken();
      for (const step of run.done) await step.finish?.();
      if (things.steps.length) for (const remark of (await this.wantedBy(target)).remarks) log.warn(remark);
      this.record(target, { ...wanted, ...things.wishes }, await things.prints(), run.done, setAside);
      return run.done.map(shown);
    } catch (error) {
      await run.undo((failure) => this.report(failure));
      const details = toProblemDetails(error);
      throw fromProblemDetails({ ...details, detail: this.hide(details.detail) });
    } finally {
      this.settled.clear();
      this.coming = undefined;
      this.changed.emit();
    }
  }

  private record(target: Target, wishes: Wishes, prints: Wishes, done: Step[], setAside: boolean): void {
    const { kernel, libraries } = this.context;
    const changes = done.slice(0, MOST_RECORDED).map(({ text }) => text);
    if (done.length > MOST_RECORDED) changes.push(`${done.length - MOST_RECORDED} more`);
    for (const [path, plugin] of libraries) {
      const name = `library ${path}`;
      const kept = done.some((step) => step.name === name) ? undefined : this.past.state.prints[name];
      prints[name] = kept ?? copyOf(kernel, plugin);
    }
    Object.assign(this, { target, error: undefined });
    this.past.setState({ wishes, prints, libraries: [...libraries], setAside: setAside ? this.tried : undefined });
    const added = this.past.add(target.source, changes, kernel.clock.now());
    if (added) kernel.audit.add('configuration', 'configuration.applied', { version: added.version, changes });
  }
}
