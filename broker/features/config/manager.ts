import {
  ConflictError,
  Signal,
  fromProblemDetails,
  listWords,
  toProblemDetails,
  type Manifest,
  type Storage,
} from '../../../sdk/internal.ts';
import { BrokerLimits } from '../../kernel/services/limits.ts';
import { Turns } from '../../kernel/services/turns.ts';
import type { ConfigurationChange, ConfigurationStatus } from './api.ts';
import { filesOnDisk, type Files, type Target } from './files.ts';
import { Past } from './past.ts';
import {
  isConflict,
  liveValue,
  manifestsOf,
  planSteps,
  splitName,
  wishesOf,
  type StepContext,
  type Step,
  type Wishes,
} from './plan.ts';
import { hideSecrets, readConfiguration, type Configuration, type ProcessEnvironment } from './read.ts';
import { limitsOf, orderServices, settingsOf } from './services.ts';
import { NO_SOURCE, digest, type Source } from './source.ts';
import { readValues } from './values.ts';

const targetOf = ({ file, around }: Files, source: Source): Target => ({
  source,
  configuration: readConfiguration(source.text, file, around),
});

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
  private context!: StepContext;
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

  static open(file: string, around: ProcessEnvironment, storage: Storage): Promise<ConfigurationManager> {
    return ConfigurationManager.begin(filesOnDisk(file, around), storage);
  }

  /** The broker starts as the files say, or not at all. */
  static async begin(files: Files, storage: Storage): Promise<ConfigurationManager> {
    const past = await Past.load(storage);
    const now = await files.read();
    const source = past.state.setAside === digest(now.source) ? past.lastSource : undefined;
    return new ConfigurationManager(files, past, source ? targetOf(files, source) : now, digest(now.source));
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
    const manager = new ConfigurationManager(files, past, target, past.state.setAside ?? digest(applied));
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

  hide(text: string): string {
    return hideSecrets(text, this.secrets);
  }

  /** Before anything starts: settles which services will. Gives those that must, in their order. */
  prepare(kernel: StepContext['kernel']): string[] {
    const { services, choices } = kernel;
    const settle: StepContext['settle'] = (id, configuration) => {
      const old = this.settled.get(id) ?? this.target.configuration;
      this.settled.set(id, configuration);
      return old;
    };
    this.context = { kernel, settle, libraries: new Map(this.past.state.libraries), files: this.files };
    if (this.isResumed) return [];
    const lenient = this.target.configuration.libraries.length > 0;
    const wanted = wishesOf(kernel, this.target, lenient);
    const { wishes } = this.past.state;
    for (const name of new Set([...Object.keys(wanted), ...Object.keys(wishes)])) {
      const [what, which] = splitName(name);
      const value = wanted[name];
      // The services read their settings, and the broker its limits, as they start.
      if ((what === 'settings' || what === 'limits') && value) wishes[name] = value;
      else if (what === 'settings' || what === 'limits') delete wishes[name];
      if (wishes[name] === value || isConflict(kernel, name, wishes[name], value)) continue;
      if (what === 'service' && value) choices.setStarted(which, value === 'started');
      if (what === 'active' && value && services.ids.includes(value)) {
        services.activate(value);
        choices.setActive(which as never, value);
      }
    }
    return orderServices(this.target.configuration, manifestsOf(kernel), lenient).filter(
      (id) => choices.isStarted(id) !== false,
    );
  }

  /** Once the broker runs: applies the rest. A conflict is left for an admin, and is no reason not to start. */
  async start(): Promise<void> {
    if (this.isResumed) return;
    await this.turns
      .take(() => this.change(this.target, false, this.past.state.setAside === this.tried))
      .catch((error: unknown) => {
        if (!(error instanceof ConflictError)) throw error;
        this.report(error);
      });
  }

  /** To be called now and then. Files are applied once two looks find them the same, so never half saved. */
  async look(): Promise<void> {
    if (this.looking || this.closed || !this.exists || this.target.configuration.manual) return;
    this.looking = true;
    const files = await this.files.read().catch((error: unknown) => error as Error);
    const now = digest(files instanceof Error ? files.message : files.source);
    const due = (this.files.isSettled || now === this.seen) && now !== this.tried;
    this.seen = now;
    if (due) {
      this.tried = now;
      if (files instanceof Error) this.report(files);
      else await this.turns.take(() => this.change(files, false)).catch((error: unknown) => this.report(error));
    }
    this.looking = false;
  }

  get status(): ConfigurationStatus {
    const { kernel } = this.context;
    const differs = ([name, value]: [string, string]): boolean =>
      /^(?:service|active|subscription) /.test(name) && liveValue(kernel, name) !== value;
    return {
      file: this.files.file,
      error: this.error,
      overridden: [
        ...Object.entries(this.past.state.wishes)
          .filter(differs)
          .map(([name]) => name),
        ...kernel.services.ids.filter((id) => kernel.choices.settingsOf(id)).map((id) => `settings ${id}`),
      ],
      history: this.past.versions.map(({ source: _source, ...version }) => version).reverse(),
    };
  }

  /** What applying the file, or this text in its place, would do. */
  async preview(text?: string): Promise<ConfigurationChange[]> {
    const target = await this.files.read(text);
    const plan = this.plan(target, true);
    // Until a library is loaded or a service started, the tags that it brings are unknown.
    if (!plan.steps.some(({ name }) => /^(?:library|service) /.test(name))) plan.check();
    return plan.steps.map(shown);
  }

  apply(force: boolean): Promise<ConfigurationChange[]> {
    return this.turns.take(async () => {
      const files = await this.files.read();
      this.tried = digest(files.source);
      // The watcher will not try these files again, so the reason has to be kept here.
      return this.change(files, force).catch((error: unknown) => {
        this.report(error);
        throw error;
      });
    });
  }

  rollBack(version: number, force: boolean): Promise<ConfigurationChange[]> {
    return this.turns.take(async () => this.change(targetOf(this.files, this.past.sourceOf(version)), force, true));
  }

  /** Resolves once no change is under way, and none follows. */
  close(): Promise<void> {
    this.closed = true;
    return this.turns.take(() => Promise.resolve());
  }

  private remember({ secrets }: Configuration): void {
    for (const secret of secrets) this.secrets.add(secret);
  }

  private report(error: unknown): void {
    this.error = this.hide(toProblemDetails(error).detail);
    this.context.kernel.log.error(`The configuration was not applied. ${this.error}`);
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
  private async change(target: Target, force: boolean, setAside = false): Promise<ConfigurationChange[]> {
    if (this.closed) return [];
    const { subscriptions, services } = this.context.kernel;
    const findBroken = subscriptions.watchRunning();
    const done: Step[] = [];
    const undo: (() => Promise<unknown>)[] = [];
    const run = async (step: Step): Promise<void> => void (undo.push(await step.run()), done.push(step));
    this.remember(target.configuration);
    try {
      const first = this.plan(target, true);
      const conflicts = first.steps.filter(({ conflict }) => conflict && !force).map(({ name }) => name);
      if (conflicts.length)
        throw new ConflictError(
          `Both the configuration and someone in the broker have changed ${listWords(conflicts, 'and')}. Make the two agree, or use force.`,
        );
      this.coming = target;
      this.changed.emit();
      // The libraries first, with the new settings for what they bring. The rest is planned anew, knowing that.
      for (const id of target.configuration.services.keys())
        if (!services.ids.includes(id)) this.settled.set(id, target.configuration);
      for (const step of first.steps) if (step.name.startsWith('library ') && first.wanted[step.name]) await run(step);
      const { steps, check, wanted } = this.plan(
        target,
        false,
        Object.fromEntries(done.map(({ name }) => [name, first.wanted[name]!])),
      );
      const firstFile = steps.find(({ name }) => name.startsWith('subscription '));
      for (const step of steps) {
        if (step === firstFile) check();
        await run(step);
      }
      const broken = findBroken();
      if (broken)
        throw new ConflictError(`The subscription ${broken.stored.id} would stop running, and say: ${broken.reason}`);
      for (const step of done) await step.finish?.();
      this.record(target, wanted, done, setAside);
      return done.map(shown);
    } catch (error) {
      for (const step of undo.reverse()) await step().catch((failure: unknown) => this.report(failure));
      const details = toProblemDetails(error);
      throw fromProblemDetails({ ...details, detail: this.hide(details.detail) });
    } finally {
      this.settled.clear();
      this.coming = undefined;
      this.changed.emit();
    }
  }

  private record(target: Target, wishes: Wishes, done: Step[], setAside: boolean): void {
    const { kernel, libraries } = this.context;
    const changes = done.map(({ text }) => text);
    Object.assign(this, { target, error: undefined });
    this.past.setState({ wishes, libraries: [...libraries], setAside: setAside ? this.tried : undefined });
    const added = this.past.add(target.source, changes, kernel.clock.now());
    if (added) kernel.audit.add('configuration', 'configuration.applied', { version: added.version, changes });
  }
}
