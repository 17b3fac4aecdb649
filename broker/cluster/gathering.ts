/** The calls of which each node knows only its part, answered for the whole cluster. */
import type { CallHandlers, Caller } from '../kernel/control/handlers.ts';
import { NotFoundError, type CallName, type CheckedInput, type Output, type ServiceInfo } from '../../sdk/internal.ts';
import { sum } from './sum.ts';

export interface Part<Result> {
  node: string;
  name: string;
  result: Result;
}

/** Runs a call's own handler on this node, which comes first, and on each other node that answers. */
export type Everywhere = <Name extends CallName>(
  name: Name,
  input: CheckedInput<Name>,
  caller: Caller,
) => Promise<[Part<Output<Name>>, ...Part<Output<Name>>[]]>;

export interface GatheringParts {
  everywhere: Everywhere;
  /** The same on one node. */
  at: <Name extends CallName>(
    node: string,
    name: Name,
    input: CheckedInput<Name>,
    caller: Caller,
  ) => Promise<Output<Name>>;
  nodes: () => string[];
  subscriptions: (caller: Caller) => Promise<Output<'subscriptions.list'>>;
}

const CLIENTS_PER_NODE = 2 ** 32;
/** Each node numbers its own clients, so the start of its id goes in front. */
const firstClientOf = (node: string): number => parseInt(node.slice(0, 5), 16) * CLIENTS_PER_NODE;

const byTime = (a: { time: string }, b: { time: string }): number => Date.parse(a.time) - Date.parse(b.time);

/** What each node that has an error for it says, with the nodes that say the same together. */
export function joinErrors(parts: { name: string; error?: string | undefined }[]): string | undefined {
  const errors = [...new Set(parts.flatMap(({ error }) => error ?? []))];
  const where = (error: string): string[] => parts.flatMap((part) => (part.error === error ? part.name : []));
  return errors.map((error) => `On ${where(error).join(', ')}: ${error}`).join(' ') || undefined;
}

function joinService(
  own: ServiceInfo,
  parts: Part<ServiceInfo[]>[],
  counters: Map<string, Output<'subscriptions.list'>[number]['counters']>,
): ServiceInfo {
  const all = parts.flatMap(({ name, result }) =>
    result.flatMap((info) => (info.id === own.id ? { ...info, name } : [])),
  );
  const failed = all.filter(({ state }) => state === 'failed');
  const ofUsers = (counter: 'events' | 'matches'): number =>
    sum(own.usedBy.map((id) => counters.get(id)?.[counter] ?? 0));
  const countOf = (here: number): number => {
    if (own.kind === 'detector' || own.kind === 'operator') return ofUsers('events');
    // Every node sees every match.
    if (own.kind === 'notifier') return Math.max(here, ofUsers('matches'));
    return own.kind === 'filter' ? here : sum(all.map(({ load }) => load?.count ?? 0));
  };
  const everyCounter = all.flatMap((info) => info.counters);
  return {
    ...own,
    ...(failed.length && { state: 'failed', error: joinErrors(failed), failedOn: failed.map(({ name }) => name) }),
    load: own.load && { ...own.load, count: countOf(own.load.count) },
    errors: sum(all.map(({ errors }) => errors)),
    counters: own.counters.map((counter) => ({
      ...counter,
      value: sum(everyCounter.flatMap(({ name, value }) => (name === counter.name ? value : []))),
    })),
  };
}

export function gatheredCalls({ everywhere, at, nodes, subscriptions }: GatheringParts): Partial<CallHandlers> {
  return {
    'clients.list': async (input, caller) =>
      (await everywhere('clients.list', input, caller)).flatMap(({ node, name, result }) =>
        result.map((client) => ({ ...client, id: firstClientOf(node) + client.id, node: name })),
      ),

    async 'clients.disconnect'({ id }, caller) {
      const own = id % CLIENTS_PER_NODE;
      const node = nodes().find((each) => firstClientOf(each) === id - own);
      const unknown = new NotFoundError(`No client with the id ${id} is connected.`);
      if (!node) throw unknown;
      await at(node, 'clients.disconnect', { id: own }, caller).catch((error: unknown) => {
        throw error instanceof NotFoundError ? unknown : error;
      });
      return { id };
    },

    async 'rejections.list'(input, caller) {
      const parts = await everywhere('rejections.list', input, caller);
      const all = parts.flatMap(({ name, result }) => result.rejections.map((each) => ({ ...each, node: name })));
      return { total: sum(parts.map(({ result }) => result.total)), rejections: all.sort(byTime).slice(-input.limit) };
    },

    'topics.forget': async (input, caller) => ({
      forgotten: Math.max(...(await everywhere('topics.forget', input, caller)).map(({ result }) => result.forgotten)),
    }),

    async 'services.list'(input, caller) {
      const [parts, infos] = await Promise.all([everywhere('services.list', input, caller), subscriptions(caller)]);
      const counters = new Map(infos.map((info) => [info.id, info.counters]));
      return parts[0].result.map((own) => joinService(own, parts, counters));
    },

    async 'services.impact'(input, caller) {
      const parts = await everywhere('services.impact', input, caller);
      const others = parts.flatMap(({ result }) => result.others);
      return { ...parts[0].result, others, clients: sum(parts.map(({ result }) => result.clients)) };
    },

    'services.log': async (input, caller) =>
      (await everywhere('services.log', input, caller))
        .flatMap(({ name, result }) => result.map((line) => ({ ...line, message: `${name}: ${line.message}` })))
        .sort((a, b) => byTime(b, a))
        .slice(0, input.limit),

    async 'plugins.list'(input, caller) {
      const parts = await everywhere('plugins.list', input, caller);
      return parts[0].result.map((plugin) => ({
        ...plugin,
        error: joinErrors(
          parts.map(({ name, result }) => ({ name, error: result.find((each) => each.name === plugin.name)?.error })),
        ),
      }));
    },
  };
}
