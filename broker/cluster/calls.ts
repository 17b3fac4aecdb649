/** Which node answers a control call. Most are the steward's, since only it writes to the shared store. */
import { setTimeout as sleep } from 'node:timers/promises';
import type {
  ApiHost,
  CallName,
  CheckedInput,
  Disposable,
  EventRecord,
  Output,
  Principal,
  SubscriptionInfo,
} from '../../sdk/internal.ts';
import type { CallHandlers, Caller, StreamHandlers } from '../kernel/control/handlers.ts';
import { packPackage } from '../kernel/services/plugin-package.ts';
import { askOthers, askSteward } from './asking.ts';
import { withFigures, withTrees } from './detection/figures.ts';
import { gatheredCalls, joinErrors, type Everywhere, type Part } from './gathering.ts';
import type { Member } from './member.ts';
import { PATIENCE } from './nats/nats.ts';
import { STREAM } from './nats/stream.ts';
import type { NodeParts } from './reporter.ts';
import { SHARDS, STEWARD, shardOf } from './records.ts';
import { runsOnEveryNode } from './shared-services.ts';
import { shardedCalls, streamFromAnywhere, type InShards } from './shards/calls.ts';
import type { Shard } from './shards/shard.ts';
import type { Wants } from './shipping/wants.ts';
import { describeCluster, describeNats } from './status.ts';
import { Survey } from './survey.ts';

const [CALL, PART, READ, VALUES] = ['call', 'part', 'read', 'values'];

/** Every node knows these itself, or asks all the others. */
const ANSWERED_ANYWHERE =
  /^(?:broker|cluster|language|sources|rejections)\.|^topics\.(?:list|tree|summary)$|^events\.publish$|^(?:clients|queues)\.list$|^subscriptions\.(?:list|get|state|why|matches|pull|ack)$/;

/** These answer once every node has followed. */
const SPREADING = ['services.stop', 'services.activate', 'settings.put', 'sign-ins.create', 'sign-ins.delete'] as const;
/** These read what has been published, which each node tells the others at leisure. */
const OF_TRAFFIC = /^(?:topics|sources|map)\.|^backtests\.run$/;
/** These read the retained values or erase history, which must include all that any node has acknowledged. */
const OF_ACKNOWLEDGED = /^subscriptions\.(?:put|resume)$|^topics\.forget$/;

interface Call {
  address?: string | undefined;
  principal: Principal;
  name: CallName;
  input: unknown;
  /** The package that the input gives the path of. */
  packed?: string | undefined;
}

interface Answer {
  result: unknown;
  /** The change is in the stream up to here. */
  position: number;
}

export class Calls {
  private own!: CallHandlers;
  /** Once it serves. Protocols start a little earlier. */
  private node: NodeParts | undefined;
  private began!: (node: NodeParts) => void;
  private readonly serving = new Promise<NodeParts>((resolve) => (this.began = resolve));
  private readonly survey: Survey;
  /** By the signal of the call that each came with, which is all that reaches a handler beside its input. */
  private readonly packages = new WeakMap<AbortSignal, string>();

  constructor(
    private readonly member: Member,
    private readonly wants: Wants,
    public isSteward: boolean,
  ) {
    this.survey = new Survey(member, () => this.own);
  }

  answers(name: CallName, input: unknown): boolean {
    const { id } = (input ?? {}) as { id?: string };
    // Another node may only just have acknowledged it.
    const isUnknown =
      name.startsWith('subscriptions.') && id !== undefined && !this.node?.kernel.subscriptions.find(id);
    return this.isSteward || (ANSWERED_ANYWHERE.test(name) && !isUnknown);
  }

  async forward(name: CallName, input: unknown, { principal, address, signal }: Caller): Promise<unknown> {
    const packed = name === 'plugins.load' ? await packPackage((input as { path: string }).path) : undefined;
    const call: Call = { principal, address, name, input, packed };
    const { result, position } = await askSteward<Answer>(this.member, CALL, call, signal);
    // So that the caller's next call here finds the change.
    await this.node?.pipeline.read(position);
    return result;
  }

  async askShards<Answer>(purpose: string, request: unknown, name?: string, signal?: AbortSignal): Promise<Answer[]> {
    return Promise.all(await this.askEachShard<Answer>(purpose, request, name, signal));
  }

  async valuesInShards(signal: AbortSignal): Promise<EventRecord[]> {
    for (; !signal.aborted; await sleep(this.member.lease / 10)) {
      const values = await this.askShards<EventRecord[]>(VALUES, null, undefined, signal).catch(() => undefined);
      if (values) return values.flat();
    }
    return [];
  }

  answerInShard(shard: Shard, purpose: string, request: unknown, signal: AbortSignal): unknown {
    if (purpose === VALUES) return shard.retained();
    if (purpose !== CALL) return shard.answer(purpose, request);
    const { name, input, principal } = request as Call;
    return shard.calls[name]!(input as never, { ...this.callerOf(principal), signal });
  }

  streaming(own: StreamHandlers): StreamHandlers {
    return {
      ...own,
      'subscriptions.stream': streamFromAnywhere(own, this.inShards, (topic) => this.wants.add(this.member.id, topic)),
    };
  }

  async configurationProblems(): Promise<string | undefined> {
    const nameOf = (id: string): string => this.member.roster.live.find(({ node }) => node === id)?.name ?? id;
    const reports = await this.survey.reports();
    return joinErrors(reports.map(({ node, figures }) => ({ name: nameOf(node), error: figures.problem })));
  }

  gathering(own: CallHandlers): CallHandlers {
    const { member, survey } = this;
    this.own = own;
    const everywhere: Everywhere = async (name, input, caller) => {
      const here = { node: member.id, name: member.name, result: await own[name](input, caller) };
      return [here, ...(await askOthers<typeof here>(member, PART, { principal: caller.principal, name, input }))];
    };
    const at = async <Name extends CallName>(
      node: string,
      name: Name,
      input: CheckedInput<Name>,
      caller: Caller,
    ): Promise<Output<Name>> =>
      node === member.id
        ? own[name](input, caller)
        : (
            await member.switchboard.ask<Part<Output<Name>>>(
              node,
              PART,
              { principal: caller.principal, name, input },
              caller.signal,
            )
          ).result;
    const subscriptions = (caller: Caller): Promise<SubscriptionInfo[]> => survey.subscriptions(caller);
    const nodes = (): string[] => member.roster.live.map(({ node }) => node);
    const calls: CallHandlers = {
      ...own,
      ...gatheredCalls({ everywhere, at, subscriptions, nodes }),
      ...shardedCalls({
        ...{ everywhere, at, nodes, inShards: this.inShards, steward: () => member.serverOf(STEWARD) },
        isPulledAtSteward: (id) => this.node?.kernel.notify.outletsOf(id).some((outlet) => 'pull' in outlet) ?? false,
      }),
      'subscriptions.list': (_input, caller) => subscriptions(caller),
      'subscriptions.get': async (input, caller) =>
        withFigures(await own['subscriptions.get'](input, caller), await survey.figures(input)),
      'subscriptions.state': async (input, caller) =>
        withTrees(await own['subscriptions.state'](input, caller), await survey.figures(input), input.keys),
      'cluster.status': async (_input, { rights }) => {
        // Its figures count all topics.
        if (!rights.readsAll) return { cluster: null };
        const [reports, nats] = await Promise.all([survey.reports(), describeNats(member.nats)]);
        return { cluster: describeCluster(member, reports, nats) };
      },
      'broker.metrics': (_input, caller) => survey.metrics(caller),
      'services.start': async (input, caller) => {
        const info = await own['services.start'](input, caller);
        await this.spread();
        // A node where it has failed does not try again by itself.
        const isEverywhere = this.node && runsOnEveryNode(this.node.kernel.services.manifest(info.id));
        if (isEverywhere) await everywhere('services.start', input, caller);
        return (await calls['services.list']({}, caller)).find(({ id }) => id === info.id) ?? info;
      },
      'plugins.load': (input, caller) => {
        const packed = caller.signal && this.packages.get(caller.signal);
        return packed ? this.node!.kernel.plugins.load(input.path, packed) : own['plugins.load'](input, caller);
      },
    };
    for (const name of SPREADING) {
      const handle = calls[name] as (input: unknown, caller: Caller) => Promise<never>;
      calls[name] = async (input: unknown, caller: Caller): Promise<never> => {
        const result = await handle(input, caller);
        await this.spread();
        return result;
      };
    }
    const prepare = (names: RegExp, work: (node: NodeParts) => Promise<unknown>): void => {
      for (const name of Object.keys(calls).filter((each) => names.test(each)) as CallName[]) {
        const handle = calls[name] as (input: unknown, caller: Caller) => Promise<never>;
        calls[name] = async (input: unknown, caller: Caller): Promise<never> => {
          if (this.node) await work(this.node);
          return handle(input, caller);
        };
      }
    };
    prepare(OF_TRAFFIC, ({ pipeline }) => pipeline.news.gather());
    prepare(OF_ACKNOWLEDGED, async ({ pipeline }) => {
      const state = await member.nats.stateOf(STREAM).catch(() => undefined);
      if (state) await pipeline.read(state.last_seq);
    });
    return calls;
  }

  /** Answers the other nodes until the results are disposed. */
  serve(parts: NodeParts, api: ApiHost): Disposable[] {
    const { switchboard, replica, id: node, name: nodeName } = this.member;
    this.began((this.node = parts));
    const call = async ({ principal, address, name, input, packed }: Call, signal: AbortSignal): Promise<Answer> => {
      if (packed) this.packages.set(signal, packed);
      return {
        result: await api.as(principal, address).call(name, input as never, signal),
        position: replica.position,
      };
    };
    const { callerOf } = this;
    // The node that asks has admitted the call, and checked its input.
    const part = async ({ principal, name, input }: Call, signal: AbortSignal): Promise<Part<unknown>> => ({
      ...{ node, name: nodeName },
      result: await this.own[name](input as never, { ...callerOf(principal), signal }),
    });
    return [
      ...this.survey.serve(parts, callerOf),
      switchboard.answer(PART, part),
      switchboard.answer<number>(READ, (position) => parts.pipeline.read(position)),
      switchboard.answer(CALL, call),
    ];
  }

  async spread(): Promise<void> {
    await this.node?.kernel.store.saved().catch(() => undefined);
    await askOthers(this.member, READ, this.member.replica.position, PATIENCE);
  }

  private readonly callerOf = (principal: Principal): Caller => ({
    principal,
    rights: this.node!.kernel.authenticator.rightsOf(principal.name),
  });

  private readonly inShards: InShards = (name, input, { principal, signal }, subscription) =>
    this.askEachShard(CALL, { principal, name, input }, subscription, signal);

  private async askEachShard<Answer>(
    purpose: string,
    request: unknown,
    name?: string,
    signal?: AbortSignal,
  ): Promise<Promise<Answer>[]> {
    const { shards, kernel } = await this.serving;
    // They must have what the asker has just changed.
    await kernel.store.saved().catch(() => undefined);
    return (name === undefined ? SHARDS : [shardOf(name)]).map((number) =>
      shards.ask<Answer>(number, purpose, request, signal),
    );
  }
}
