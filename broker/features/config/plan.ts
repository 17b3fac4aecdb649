/** The difference between the configuration that was applied last and a new one, as steps that can each be undone. */
import { listWords, printXml, readDocument, type Manifest } from '../../../sdk/internal.ts';
import { ADMIN } from '../../kernel/interact/authenticator.ts';
import type { Kernel } from '../../kernel/kernel.ts';
import { SINGLE_KINDS } from '../../kernel/services/registry.ts';
import type { ConfigurationChange } from './api.ts';
import type { Files, Target } from './files.ts';
import { refusal, type Configuration, type Written } from './read.ts';
import { orderServices } from './services.ts';
import { digest, type Source } from './source.ts';

type Parts = Pick<
  Kernel,
  'audit' | 'choices' | 'clock' | 'cluster' | 'log' | 'pipeline' | 'plugins' | 'services' | 'subscriptions' | 'swap'
>;

/** What a configuration asks for, by the name of each thing that it has a say in. Values are digests where they could be secret. */
export type Wishes = Record<string, string>;

export interface Step extends ConfigurationChange {
  /** Gives what undoes it. */
  run(): Promise<() => Promise<unknown>>;
  /** The part that cannot be undone, which waits until every step has succeeded. */
  finish?(): Promise<void>;
}

export const manifestsOf = ({ services }: Pick<Kernel, 'services'>): Map<string, Manifest> =>
  new Map(services.ids.map((id) => [id, services.manifest(id)]));

/** However it is spelt or laid out. */
function meaningOf(text: string): string {
  const root = readDocument(text).document?.root;
  return digest(root ? printXml({ ...root, attributes: { ...root.attributes, id: '' } }) : text);
}

export function wishesOf(
  kernel: Pick<Kernel, 'cluster' | 'services'>,
  { configuration, source }: Target,
  lenient: boolean,
): Wishes {
  const { services, minimal, limits } = configuration;
  const started = orderServices(configuration, manifestsOf(kernel), lenient);
  // In a cluster, as they were written: the variables are each node's own, and not even their digests are stored.
  const textOf = ({ text, element, attribute }: Written): string =>
    kernel.cluster ? element.attributes[attribute]! : text;
  const textsOf = (values: Configuration['limits']): string =>
    digest([...values].map(([name, written]) => [name, textOf(written)]).sort());
  const wishes: Wishes = {};
  for (const [path, version] of Object.entries(source.libraries)) wishes[`library ${path}`] = version;
  for (const [id, { settings }] of services) if (settings.size) wishes[`settings ${id}`] = textsOf(settings);
  for (const id of started) wishes[`service ${id}`] = 'started';
  for (const id of minimal ? kernel.services.ids : services.keys())
    wishes[`service ${id}`] ??= services.get(id)?.started ? 'started' : 'stopped';
  for (const kind of SINGLE_KINDS) {
    const named = [...services].filter(([id, wish]) => id.startsWith(`${kind}.`) && wish.started);
    // Where only the named ones run, one of them has to be in charge.
    const [active] = named.find(([, wish]) => wish.active) ?? (minimal ? named[0] : undefined) ?? [];
    if (active) wishes[`active ${kind}`] = active;
  }
  for (const [id, { text }] of Object.entries(source.subscriptions)) wishes[`subscription ${id}`] = meaningOf(text);
  if (limits.size) wishes['limits all'] = textsOf(limits);
  return wishes;
}

export function splitName(name: string): [what: string, which: string] {
  return [name.slice(0, name.indexOf(' ')), name.slice(name.indexOf(' ') + 1)];
}

/** How a thing stands in the broker, for those that the console can change too. */
export function liveValue(
  { services, choices, subscriptions }: Pick<Kernel, 'choices' | 'services' | 'subscriptions'>,
  name: string,
): string | undefined {
  const [what, which] = splitName(name);
  if (what === 'active') return services.activeId(which as never);
  const xml = what === 'subscription' ? subscriptions.find(which)?.stored.xml : undefined;
  if (what !== 'service' || !services.ids.includes(which)) return xml && meaningOf(xml);
  return choices.shouldRun(which, services.manifest(which)) ? 'started' : 'stopped';
}

/** How a thing stands when neither the file nor the console has had a say. */
function defaultValue({ services }: Pick<Kernel, 'services'>, name: string): string | undefined {
  const [what, which] = splitName(name);
  if (what === 'active') return services.ids.find((id) => services.manifest(id).kind === which);
  if (what !== 'service' || !services.ids.includes(which)) return undefined;
  return services.manifest(which).startsStopped ? 'stopped' : 'started';
}

/** The file has changed a thing that someone has also changed, to something else, since it was last applied. */
export function isConflict(
  kernel: Pick<Kernel, 'choices' | 'services' | 'subscriptions'>,
  name: string,
  old: string | undefined,
  wanted: string | undefined,
): boolean {
  const [what, which] = splitName(name);
  if (what === 'settings') return kernel.choices.settingsOf(which) !== undefined;
  if (!['subscription', 'service', 'active'].includes(what)) return false;
  const [live, usual] = [liveValue(kernel, name), defaultValue(kernel, name)];
  return live !== (old ?? usual) && live !== (wanted ?? usual);
}

export interface StepContext {
  kernel: Parts;
  /** Makes a service read its settings from this configuration at its next start, and gives the one before. */
  settle(id: string, configuration: Configuration): Configuration;
  /** The plug-ins' names, by the paths of their libraries. */
  libraries: Map<string, string>;
  files: Files;
}

type Action = ({ rank: number } & Pick<Step, 'text' | 'run' | 'finish'>) | undefined;
const nothing = (): Promise<void> => Promise.resolve();

function loadAction({ kernel: { plugins }, libraries, files }: StepContext, path: string): Action {
  const known = libraries.has(path);
  const run: Step['run'] = async () => {
    const before = plugins.list().map((plugin) => plugin.name);
    const { name } = await plugins.load(path, await files.packed?.(path));
    libraries.set(path, name);
    return () => {
      if (!known) libraries.delete(path);
      return before.includes(name) ? nothing() : plugins.remove(name);
    };
  };
  return { rank: 0, text: `${known ? 'Upgrade' : 'Load'} the library ${path}`, run };
}

/** Its services are only stopped at first, since a removed plug-in cannot be brought back. */
function removeAction({ kernel, libraries }: StepContext, path: string, { libraries: kept }: Source): Action {
  const { plugins, services, subscriptions } = kernel;
  const name = libraries.get(path);
  const moved = Object.keys(kept).some((other) => libraries.get(other) === name);
  const plugin = moved ? undefined : plugins.list().find((each) => each.name === name);
  const own = plugin?.services ?? [];
  const users = subscriptions
    .running()
    .filter((entry) => subscriptions.needs(entry.subscription!).some((id) => own.includes(id)))
    .map(({ stored }) => stored.id);
  const run: Step['run'] = async () => {
    const running = own
      .filter((id) => services.describe(id).state === 'running')
      .flatMap((id) => [id, ...services.dependants(id)]);
    // One that is in charge hands over as it is removed.
    for (const id of own) if (services.activeId(services.manifest(id).kind) !== id) await services.stop(id);
    return async () => {
      for (const id of running) await services.start(id);
    };
  };
  const finish = async (): Promise<void> => {
    if (plugin) await plugins.remove(plugin.name);
    libraries.delete(path);
  };
  const text = `Remove the library ${path}${users.length ? `, now used by ${listWords(users, 'and')}` : ''}`;
  return { rank: 9, text, run, finish };
}

function settingsAction(context: StepContext, id: string, configuration: Configuration): Action {
  const { services, choices } = context.kernel;
  const restart = (): Promise<unknown> =>
    services.ids.includes(id) && services.describe(id).state === 'running' ? services.restart(id) : nothing();
  const run: Step['run'] = async () => {
    const running = services.ids.includes(id) ? [id, ...services.dependants(id)] : [];
    const [old, chosen] = [context.settle(id, configuration), choices.settingsOf(id)];
    const putBack = (): void => (context.settle(id, old), choices.setSettings(id, chosen));
    // Had the console set any, this step was a conflict, which the file has won.
    choices.setSettings(id, undefined);
    await restart().catch(async (error: unknown) => {
      putBack();
      for (const each of running) await services.start(each);
      throw error;
    });
    return () => (putBack(), restart());
  };
  return { rank: 1, text: `Change the settings of ${id}, which restarts it if it runs`, run };
}

function serviceAction({ kernel }: StepContext, id: string, wanted: string | undefined): Action {
  const { services, choices } = kernel;
  const known = services.ids.includes(id);
  const start = wanted === undefined ? known && !services.manifest(id).startsStopped : wanted === 'started';
  const set = async (started: boolean): Promise<void> => {
    await (started ? services.start(id) : services.stop(id));
    choices.setStarted(id, started);
  };
  if (known ? (services.describe(id).state === 'running') === start : !start) return undefined;
  return {
    rank: start ? 2 : 7,
    text: `${start ? 'Start' : 'Stop'} ${id}`,
    run: () => set(start).then(() => () => set(!start)),
  };
}

function activeAction(context: StepContext, kind: Manifest['kind'], wanted: string | undefined): Action {
  const { services, choices } = context.kernel;
  const old = services.activeId(kind);
  const set = (id: string): Promise<void> => context.kernel.swap(id).then(() => choices.setActive(kind, id));
  if (wanted === undefined || wanted === old) return undefined;
  return {
    rank: 3,
    text: `Make ${wanted} the active ${kind}`,
    run: () => set(wanted).then(() => () => (old ? set(old) : nothing())),
  };
}

function subscriptionAction({ kernel }: StepContext, id: string, { subscriptions: files }: Source): Action {
  const { subscriptions, pipeline } = kernel;
  const old = subscriptions.find(id)?.stored;
  const own = Object.hasOwn(files, id) ? files[id] : undefined;
  const put = (text: string, owner: string): unknown => pipeline.between(() => subscriptions.put(id, text, { owner }));
  const remove = (): void => pipeline.between(() => subscriptions.delete(id));
  const undo = (): Promise<unknown> => Promise.resolve(old ? put(old.xml, old.owner) : remove());
  if (!own)
    return old && { rank: 6, text: `Delete the subscription ${id}`, run: () => Promise.resolve((remove(), undo)) };
  if (old && meaningOf(old.xml) === meaningOf(own.text)) return undefined;
  const drops = subscriptions.check(own.text, id).drops.map((drop) => `, which drops ${drop}`);
  return {
    rank: 5,
    text: `${old ? 'Change' : 'Add'} the subscription ${id}${drops.join('')}`,
    run: () => Promise.resolve((put(own.text, ADMIN.name), undo)),
  };
}

/** Checks every file that has changed before the first is stored, since an edit may drop what no undoing brings back. */
function checkFiles({ subscriptions }: Pick<Kernel, 'subscriptions'>, ids: string[], source: Source): void {
  for (const id of ids.filter((each) => Object.hasOwn(source.subscriptions, each))) {
    const { file, text } = source.subscriptions[id]!;
    const error = subscriptions.check(text, id).problems.find(({ severity }) => severity === 'error');
    if (error) throw refusal(error, file);
  }
}

/** In the order to run them: what is new comes before the subscriptions, and what goes comes after. */
export function planSteps(
  context: StepContext,
  old: Wishes,
  wanted: Wishes,
  { configuration, source }: Target,
): { steps: Step[]; check: () => void } {
  const names = [...new Set([...Object.keys(wanted), ...Object.keys(old)])].filter(
    (name) => old[name] !== wanted[name],
  );
  const actionFor = (name: string): Action => {
    const [what, which] = splitName(name);
    if (what === 'library') return wanted[name] ? loadAction(context, which) : removeAction(context, which, source);
    if (what === 'settings') return settingsAction(context, which, configuration);
    if (what === 'service') return serviceAction(context, which, wanted[name]);
    if (what === 'active') return activeAction(context, which as never, wanted[name]);
    if (what === 'subscription') return subscriptionAction(context, which, source);
    return { rank: 4, text: 'Change the limits, from the next start on', run: () => Promise.resolve(nothing) };
  };
  const actions = names.flatMap((name) => {
    const action = actionFor(name);
    return action ? { ...action, name, conflict: isConflict(context.kernel, name, old[name], wanted[name]) } : [];
  });
  const files = actions
    .map(({ name }) => splitName(name))
    .flatMap(([what, which]) => (what === 'subscription' ? which : []));
  return { steps: actions.sort((a, b) => a.rank - b.rank), check: () => checkFiles(context.kernel, files, source) };
}
