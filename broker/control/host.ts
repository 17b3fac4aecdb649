import type { Core } from '../core.ts';
import { ADMIN } from '../interact/gate.ts';
import {
  CALLS,
  STREAMS,
  type Api,
  type ApiHost,
  type CallSpec,
  type Disposable,
  type Principal,
  type CallName,
  type Input,
  type Output,
  type StreamName,
  type TocsinError,
  type Watcher,
  UnauthorizedError,
} from '../sdk/index.ts';
import { accountCalls } from './account-calls.ts';
import { analysisCalls } from './analysis-calls.ts';
import { brokerCalls } from './broker-calls.ts';
import { configurationCalls } from './configuration-calls.ts';
import { deliveryCalls } from './delivery-calls.ts';
import { eventCalls } from './event-calls.ts';
import { admitRole, admitTopics } from './gate.ts';
import type { CallHandlers, Caller, StreamHandlers } from './handlers.ts';
import { notificationCalls } from './notification-calls.ts';
import { proxyCalls } from './proxy-calls.ts';
import { serviceCalls } from './service-calls.ts';
import { settingsCalls } from './settings-calls.ts';
import { streamHandlers } from './streams.ts';
import { subscriptionCalls } from './subscription-calls.ts';
import { tableCalls } from './table-calls.ts';
import { topicCalls } from './topic-calls.ts';
import { trafficCalls } from './traffic-calls.ts';

/** The calls of one caller, who has at each moment the role and the rights that their account then has. */
class CallerApi implements Api {
  private readonly user: string;
  private readonly generation: number;

  constructor(
    private readonly core: Core,
    private readonly calls: CallHandlers,
    private readonly streams: StreamHandlers,
    private readonly principal: Principal,
    private readonly address: string | undefined,
  ) {
    this.user = principal.name;
    this.generation = core.gate.generationOf(this.user);
  }

  async call<Name extends CallName>(name: Name, input: Input<Name>, signal?: AbortSignal): Promise<Output<Name>> {
    const { store, audit, cluster } = this.core;
    const asking = this.caller(signal);
    const checked = admitRole(CALLS, name, input, asking.principal);
    const forwarded = cluster?.forward(name, input, asking);
    if (forwarded) return forwarded as Promise<Output<Name>>;
    const admitted = admitTopics(this.core, CALLS[name], checked, asking);
    const caller = admitted instanceof Promise ? await admitted : admitted;
    const { changes, wipes, unlogged = [] } = CALLS[name] as CallSpec;
    if (!changes) return this.calls[name](checked, caller);
    // While the disk is full, what might relieve it must still work. Those changes are saved once they can be.
    const urgent = /^(?:services|clients|queues|history)\./.test(name);
    if (store.failure && !urgent) throw store.failure;
    const result = await this.calls[name](checked, caller);
    if (wipes) store.wipe();
    const namesOnly = unlogged.map((field) => [field, Object.keys(checked[field] ?? {})] as const);
    audit.add(this.user, name, { ...(checked as object), ...Object.fromEntries(namesOnly) }, this.address);
    await (urgent ? store.saved().catch(() => undefined) : store.saved());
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
    const admitted = admitTopics(this.core, STREAMS[name], checked, asking);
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
    const stream: Disposable = this.streams[name](
      checked,
      { item: (item) => signal.aborted || watcher.item(item), end },
      caller,
    );
    // It was admitted with what the account had then. Opening it again checks anew.
    const account = JSON.stringify(this.core.gate.accountOf(this.user));
    const following = this.core.gate.changed.listen((revoked) => {
      const same = !revoked.has(this.user) && JSON.stringify(this.core.gate.accountOf(this.user)) === account;
      if (!same && this.principal !== ADMIN) end(new UnauthorizedError('Your account has changed. Connect again.'));
    });
    if (signal.aborted) close();
    else signal.addEventListener('abort', close);
  }

  private caller(signal: AbortSignal | undefined): Caller {
    const { gate } = this.core;
    const { user } = this;
    const account = gate.accountOf(user);
    // The admin token is never revoked, and the desktop app holds it.
    if (!account || (this.principal !== ADMIN && gate.generationOf(user) !== this.generation)) {
      throw new UnauthorizedError('Your account, or your way into it, has ended. Sign in again.');
    }
    return {
      principal: { name: user, role: account.role },
      rights: gate.rightsOf(user),
      address: this.address,
      signal,
    };
  }
}

export function createApiHost(core: Core): ApiHost {
  const own: CallHandlers = {
    ...brokerCalls(core),
    ...eventCalls(core),
    ...trafficCalls(core),
    ...topicCalls(core),
    ...subscriptionCalls(core),
    ...analysisCalls(core),
    ...notificationCalls(core),
    ...tableCalls(core),
    ...deliveryCalls(core),
    ...proxyCalls(core),
    ...serviceCalls(core),
    ...settingsCalls(core),
    ...configurationCalls(core),
    ...accountCalls(core),
  };
  const calls = core.cluster?.gathering(own) ?? own;
  const streams = streamHandlers(core);
  return { as: (principal, address) => new CallerApi(core, calls, streams, principal, address) };
}
