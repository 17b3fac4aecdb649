/** The difference between the configuration that was applied last and a new one, as steps that can each be undone. */
import { basename } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import {
  fromProblemDetails,
  listWords,
  messageOf,
  printXml,
  readDocument,
  toProblemDetails,
  type Manifest,
} from '../../../sdk/internal.ts';
import { ADMIN } from '../../kernel/interact/authenticator.ts';
import type { Kernel } from '../../kernel/kernel.ts';
import { SINGLE_KINDS } from '../../kernel/services/registry.ts';
import { LIMITS, type Values } from '../../kernel/services/setting-sources.ts';
import type { ConfigurationChange } from './api.ts';
import type { Files } from './files.ts';
import { refusal, type Configuration, type Written } from './read.ts';
import { besideFile, limitsOf, namesOf, orderServices, settingsOf } from './services.ts';
import { digest, type Source, type Target } from './source.ts';

type Parts = Pick<
  Kernel,
  | 'audit'
  | 'choices'
  | 'clock'
  | 'cluster'
  | 'extensions'
  | 'log'
  | 'pipeline'
  | 'plugins'
  | 'services'
  | 'subscriptions'
  | 'swap'
>;

/** What a configuration asks for, by the name of each thing that it has a say in. Values are digests where they could be secret. */
export type Wishes = Record<string, string>;

/** The order of the steps: what is new comes before the subscriptions, and what goes comes after. */
export const RANKS = {
  library: 0,
  settings: 1,
  start: 2,
  active: 3,
  thing: 4,
  subscription: 5,
  beside: 6,
  deleteSubscription: 7,
  deleteThing: 8,
  deleteLast: 9,
  stop: 10,
  removeLibrary: 11,
};

export interface Step extends ConfigurationChange {
  rank: number;
  /** Gives what undoes it. */
  run(): Promise<() => Promise<unknown>>;
  /** The part that cannot be undone, which waits until every step has succeeded. */
  finish?(): Promise<void>;
  /** Throws a failure of `run` with its place. A step that has this changes nothing if it fails, and may be tried again. */
  blame?(error: unknown): never;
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
  for (const [id, { text }] of Object.entries(source.subscriptions)) {
    const { owner, paused } = configuration.subscriptions.get(id) ?? {};
    wishes[`subscription ${id}`] = meaningOf(text) + (owner === undefined ? '' : ` ${owner}`);
    if (paused) wishes[`paused ${id}`] = 'paused';
  }
  if (limits.size) wishes[`settings ${LIMITS}`] = textsOf(limits);
  return wishes;
}

export function splitName(name: string): [what: string, which: string] {
  return [name.slice(0, name.indexOf(' ')), name.slice(name.indexOf(' ') + 1)];
}

/** A subscription's wish is its meaning, and then its owner if the file names one. */
export const splitWish = (wish: string | undefined): (string | undefined)[] => wish?.split(' ') ?? [];

/** Differs each time that the plug-in is loaded. */
export const copyOf = ({ plugins }: Pick<Kernel, 'plugins'>, name = ''): string =>
  basename(plugins.folderOf(name) ?? '');

/** The console has set something that the file sets otherwise. */
function disagrees(
  { services, choices }: Pick<Kernel, 'choices' | 'services'>,
  configuration: Configuration,
  id: string,
): boolean {
  const chosen = choices.settingsOf(id) ?? {};
  const both = namesOf(configuration, id).filter((name) => Object.hasOwn(chosen, name));
  if (!both.length) return false;
  if (id !== LIMITS && !services.ids.includes(id)) return true;
  const rest = besideFile(configuration, id, chosen);
  const filed =
    id === LIMITS ? limitsOf(configuration, rest) : settingsOf(configuration, id, services.manifest(id), rest);
  return both.some((name) => !isDeepStrictEqual(chosen[name], (filed as Values)[name]));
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
  configuration: Configuration,
  name: string,
  old: string | undefined,
  wanted: string | undefined,
): boolean {
  const [what, which] = splitName(name);
  if (what === 'settings') return disagrees(kernel, configuration, which);
  if (!['subscription', 'service', 'active'].includes(what)) return false;
  const [live, usual] = [liveValue(kernel, name), defaultValue(kernel, name)];
  return [old, wanted].every((wish) => live !== (splitWish(wish)[0] ?? usual));
}

export interface StepContext {
  kernel: Parts;
  /** Makes a service read its settings from this configuration at its next start, and gives the one before. */
  settle(id: string, configuration: Configuration): Configuration;
  /** The plug-ins' names, by the paths of their libraries. */
  libraries: Map<string, string>;
  files: Files;
}

type Action = Omit<Step, 'name' | 'conflict'> | undefined;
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
  return { rank: RANKS.library, text: `${known ? 'Upgrade' : 'Load'} the library ${path}`, run };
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
  return { rank: RANKS.removeLibrary, text, run, finish };
}

function settingsAction(context: StepContext, id: string, configuration: Configuration): Action {
  const { services, choices } = context.kernel;
  const restart = (): Promise<unknown> =>
    services.ids.includes(id) && services.describe(id).state === 'running' ? services.restart(id) : nothing();
  const run: Step['run'] = async () => {
    const running = services.ids.includes(id) ? [id, ...services.dependants(id)] : [];
    const [old, chosen] = [context.settle(id, configuration), choices.settingsOf(id)];
    const putBack = (): void => (context.settle(id, old), choices.setSettings(id, chosen));
    // Had the console set one of the file's otherwise, this step was a conflict, which the file has won.
    choices.setSettings(id, besideFile(configuration, id, chosen));
    await restart().catch(async (error: unknown) => {
      putBack();
      for (const each of running) await services.start(each);
      throw error;
    });
    return () => (putBack(), restart());
  };
  const text =
    id === LIMITS
      ? 'Change the limits, from the next start on'
      : `Change the settings of ${id}, which restarts it if it runs`;
  return { rank: RANKS.settings, text, run };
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
    rank: start ? RANKS.start : RANKS.stop,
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
    rank: RANKS.active,
    text: `Make ${wanted} the active ${kind}`,
    run: () => set(wanted).then(() => () => (old ? set(old) : nothing())),
  };
}

function subscriptionAction(
  { kernel }: StepContext,
  id: string,
  { source, configuration }: Target,
  hadOwner: boolean,
): Action {
  const { subscriptions, pipeline } = kernel;
  const old = subscriptions.find(id)?.stored;
  const own = Object.hasOwn(source.subscriptions, id) ? source.subscriptions[id] : undefined;
  const wish = configuration.subscriptions.get(id);
  const owner = wish?.owner ?? ADMIN.name;
  const put = (text: string, by: string, paused: boolean | undefined): unknown =>
    pipeline.between(() => subscriptions.put(id, text, { owner: by, paused }));
  const remove = (): void => pipeline.between(() => subscriptions.delete(id));
  const undo = (): Promise<unknown> => Promise.resolve(old ? put(old.xml, old.owner, old.paused) : remove());
  if (!own)
    return (
      old && {
        rank: RANKS.deleteSubscription,
        text: `Delete the subscription ${id}`,
        run: () => Promise.resolve((remove(), undo)),
      }
    );
  const keepsOwner = old?.owner === owner || (wish?.owner === undefined && !hadOwner);
  if (old && keepsOwner && meaningOf(old.xml) === meaningOf(own.text)) return undefined;
  const drops = subscriptions.check(own.text, id).drops.map((drop) => `, which drops ${drop}`);
  return {
    rank: RANKS.subscription,
    text: `${old ? 'Change' : 'Add'} the subscription ${id}${drops.join('')}`,
    run: () => Promise.resolve((put(own.text, owner, old ? undefined : wish?.paused), undo)),
    blame(error) {
      const message = `The subscription ${id} cannot be stored. ${messageOf(error)}`;
      if (wish?.owner !== undefined) configuration.refuse({ element: wish.id.element, attribute: 'owner' }, message);
      throw fromProblemDetails({ ...toProblemDetails(error), detail: `${own.file}:1:1: ${message}` });
    },
  };
}

function pauseAction({ kernel }: StepContext, id: string, paused: boolean, source: Source): Action {
  const { subscriptions, pipeline } = kernel;
  const set = (to: boolean): Promise<unknown> =>
    Promise.resolve(pipeline.between(() => subscriptions.setPaused(id, to)));
  if (!Object.hasOwn(source.subscriptions, id) || subscriptions.find(id)?.stored.paused !== !paused) return undefined;
  return {
    rank: RANKS.beside,
    text: `${paused ? 'Pause' : 'Resume'} the subscription ${id}`,
    run: () => set(paused).then(() => () => set(!paused)),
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

/** Those for services, libraries and subscriptions. */
export function planSteps(
  context: StepContext,
  old: Wishes,
  wanted: Wishes,
  target: Target,
): { steps: Step[]; check: () => void } {
  const { configuration, source } = target;
  const names = [...new Set([...Object.keys(wanted), ...Object.keys(old)])].filter(
    (name) => old[name] !== wanted[name],
  );
  const actionFor = (name: string): Action => {
    const [what, which] = splitName(name);
    if (what === 'library') return wanted[name] ? loadAction(context, which) : removeAction(context, which, source);
    if (what === 'settings') return settingsAction(context, which, configuration);
    if (what === 'service') return serviceAction(context, which, wanted[name]);
    if (what === 'active') return activeAction(context, which as never, wanted[name]);
    if (what === 'subscription') return subscriptionAction(context, which, target, splitWish(old[name]).length > 1);
    return what === 'paused' ? pauseAction(context, which, name in wanted, source) : undefined;
  };
  const actions = names.flatMap((name) => {
    const action = actionFor(name);
    return action
      ? { ...action, name, conflict: isConflict(context.kernel, configuration, name, old[name], wanted[name]) }
      : [];
  });
  const files = actions
    .map(({ name }) => splitName(name))
    .flatMap(([what, which]) => (what === 'subscription' ? which : []));
  return { steps: actions, check: () => checkFiles(context.kernel, files, source) };
}
