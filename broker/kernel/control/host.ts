import {
  KERNEL_CALLS,
  STREAMS,
  UnauthorizedError,
  type Api,
  type ApiHost,
  type CallName,
  type CallSpec,
  type Disposable,
  type Input,
  type Output,
  type Principal,
  type StreamName,
  type TocsinError,
  type Watcher,
} from '../../../sdk/internal.ts';
import { ADMIN } from '../interact/authenticator.ts';
import type { Kernel } from '../kernel.ts';
import type { Latency } from '../services/latencies.ts';
import { accountCalls } from './account-calls.ts';
import { brokerCalls } from './broker-calls.ts';
import type { CallAs } from './configurable.ts';
import { deliveryCalls } from './delivery-calls.ts';
import { eventCalls } from './event-calls.ts';
import type { Contribution } from './feature.ts';
import { admitRole, admitTopics, kernelGuards, type Guards } from './gate.ts';
import type { CallHandlers, Caller, StreamHandlers } from './handlers.ts';
import type { Membership } from './membership.ts';
import { serviceCalls } from './service-calls.ts';
import { settingsCalls } from './settings-calls.ts';
import { streamHandlers } from './streams.ts';
import { subscriptionCalls } from './subscription-calls.ts';
import { topicCalls } from './topic-calls.ts';
import { trafficCalls } from './traffic-calls.ts';

/** What every caller shares. */
interface Host extends Pick<Kernel, 'authenticator' | 'store' | 'audit'> {
  specs: Readonly<Record<string, CallSpec>>;
  calls: CallHandlers;
  streams: StreamHandlers;
  guards: Guards[];
  latency: Latency;
  /** Gives nothing for a call that this node answers. */
  forward(name: CallName, input: unknown, caller: Caller): Promise<unknown> | undefined;
}

/** The calls of one caller, who has at each moment the role and the rights that their account then has. */
class CallerApi implements Api {
  private readonly user: string;
  private readonly generation: number;

  constructor(
    private readonly host: Host,
    private readonly principal: Principal,
    private readonly address: string | undefined,
  ) {
    this.user = principal.name;
    this.generation = host.authenticator.generationOf(this.user);
  }

  async call<Name extends CallName>(name: Name, input: Input<Name>, signal?: AbortSignal): Promise<Output<Name>> {
    const { store, audit, specs, calls, guards } = this.host;
    const asking = this.caller(signal);
    const checked = admitRole(specs, name, input, asking.principal);
    const forwarded = this.host.forward(name, input, asking);
    if (forwarded) return forwarded as Promise<Output<Name>>;
    const admitted = admitTopics(guards, specs[name]!, checked, asking);
    const caller = admitted instanceof Promise ? await admitted : admitted;
    const { changes, urgent, wipes, unlogged = [] } = specs[name]!;
    if (!changes) return calls[name](checked, caller);
    if (store.failure && !urgent) throw store.failure;
    const timed = this.host.latency.startTimer({ call: name });
    const result = await calls[name](checked, caller);
    if (wipes) store.wipe();
    const namesOnly = unlogged.map((field) => [field, Object.keys(checked[field] ?? {})] as const);
    audit.add(this.user, name, { ...(checked as object), ...Object.fromEntries(namesOnly) }, this.address);
    await (urgent ? store.saved().catch(() => undefined) : store.saved());
    timed();
    return result;
  }

  async watch<Name extends StreamName>(
    name: Name,
    input: Input<Name>,
    watcher: Watcher<Output<Name>>,
    signal: AbortSignal,
  ): Promise<void> {
    const asking = this.caller(signal);
    const checked = admitRole(STREAMS, name, input, asking.principal);
    const admitted = admitTopics(this.host.guards, STREAMS[name], checked, asking);
    const caller = admitted instanceof Promise ? await admitted : admitted;
    signal.throwIfAborted();
    const close = (): void => {
      signal.removeEventListener('abort', close);
      following.dispose();
      stream.dispose();
    };
    const end = (reason: TocsinError): void => {
      close();
      watcher.end(reason);
    };
    const stream: Disposable = this.host.streams[name](
      checked,
      { item: (item) => signal.aborted || watcher.item(item), end },
      caller,
    );
    // It was admitted with what the account had then. Opening it again checks anew.
    const account = JSON.stringify(this.host.authenticator.accountOf(this.user));
    const following = this.host.authenticator.changed.listen((revoked) => {
      const same = !revoked.has(this.user) && JSON.stringify(this.host.authenticator.accountOf(this.user)) === account;
      if (!same && this.principal !== ADMIN) end(new UnauthorizedError('Your account has changed. Connect again.'));
    });
    if (signal.aborted) close();
    else signal.addEventListener('abort', close);
  }

  private caller(signal: AbortSignal | undefined): Caller {
    const { authenticator } = this.host;
    const { user } = this;
    const account = authenticator.accountOf(user);
    // The admin token is never revoked, and the desktop app holds it.
    if (!account || (this.principal !== ADMIN && authenticator.generationOf(user) !== this.generation)) {
      throw new UnauthorizedError('Your account, or your way into it, has ended. Sign in again.');
    }
    return {
      principal: { name: user, role: account.role },
      rights: authenticator.rightsOf(user),
      address: this.address,
      api: this,
      signal,
    };
  }
}

export function createApiHost(
  kernel: Kernel,
  features: readonly Contribution[],
  cluster: Membership | undefined,
): { api: ApiHost; callAs: CallAs } {
  const { authenticator, store, audit, subscriptions } = kernel;
  const kernelHandlers: Pick<CallHandlers, keyof typeof KERNEL_CALLS> = {
    ...brokerCalls(kernel),
    ...eventCalls(kernel),
    ...trafficCalls(kernel),
    ...topicCalls(kernel),
    ...subscriptionCalls(kernel),
    ...deliveryCalls(kernel),
    ...serviceCalls(kernel),
    ...settingsCalls(kernel),
    ...accountCalls(kernel),
  };
  const own = Object.assign(kernelHandlers, ...features.map(({ handlers }) => handlers)) as CallHandlers;
  const specs = Object.assign({}, KERNEL_CALLS, ...features.map(({ calls }) => calls)) as Host['specs'];
  const host: Host = {
    ...{ authenticator, store, audit, specs },
    calls: cluster?.gathering(own) ?? own,
    latency: kernel.latencies.add('change', 'To make a change through the API, and save it', ['call']),
    streams: cluster?.streaming(streamHandlers(kernel)) ?? streamHandlers(kernel),
    guards: [kernelGuards(subscriptions), ...features.map(({ guards = {} }) => guards)],
    forward(name, input, caller) {
      if (!cluster || cluster.answers(name, input)) return undefined;
      const ready = Promise.all(features.flatMap((each) => each.beforeForward?.(name) ?? []));
      return ready.then(() => cluster.forward(name, input, caller));
    },
  };
  const callAs: CallAs = (principal) => async (name, input) => {
    const checked = admitRole(specs, name, input, principal);
    const asking = { principal, rights: authenticator.rightsOf(principal.name) };
    const result = await own[name](checked, await admitTopics(host.guards, specs[name]!, checked, asking));
    if (specs[name]!.wipes) store.wipe();
    return result;
  };
  return { api: { calls: specs, as: (principal, address) => new CallerApi(host, principal, address) }, callAs };
}
