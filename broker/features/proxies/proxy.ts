import {
  ForbiddenError,
  filtersOverlap,
  quote,
  stringifyJson,
  type Assembly,
  type Disposable,
  type Finding,
  type ProxyChoices,
  type ProxyEnd,
  type ProxyListener,
  type ProxyReport,
  type ProxyRequest,
} from '../../../sdk/internal.ts';
import type { Rights } from '../../kernel/interact/rights.ts';
import { checkTopicFilter } from '../../kernel/interact/session.ts';
import { isVisible } from '../../kernel/interact/subscription-rights.ts';
import type { Kernel } from '../../kernel/kernel.ts';
import type { ProxyInfo } from './api.ts';
import { assemble, availableTo, mayDetect, resolveChoices, type AssemblyParts } from './assembly.ts';
import { WantFeed } from './want-feed.ts';

export type ProxyParts = AssemblyParts &
  Pick<Kernel, 'pipeline' | 'demand' | 'authenticator' | 'counters' | 'collections'>;
export type ProxyIdentity = Pick<ProxyInfo, 'id' | 'name' | 'user' | 'address' | 'since'>;

const NO_COUNTS = { seen: 0, sent: 0, spared: 0, matches: 0, waiting: 0, dropped: 0 };

/** The broker's end of one connected proxy. */
export class ConnectedProxy implements ProxyEnd {
  private request: ProxyRequest | undefined;
  private assembly: Assembly | undefined;
  private reported: ProxyReport = { services: [], subscriptions: [], ...NO_COUNTS };
  private feed: Disposable | undefined;
  private readonly rights: Rights;

  constructor(
    readonly identity: ProxyIdentity,
    private readonly parts: ProxyParts,
    private readonly listener: ProxyListener,
    private readonly host: { imposed(): ProxyChoices; closed(): void },
  ) {
    this.rights = parts.authenticator.rightsOf(identity.user);
  }

  /** Absent until it has asked for an assembly. */
  get info(): ProxyInfo | undefined {
    if (!this.request || !this.assembly) return undefined;
    const imposed = this.host.imposed();
    const { runtime, publishes, acceptsCode, filtering = true, detecting = true } = { ...this.request, ...imposed };
    const { filter, detector } = this.assembly;
    return {
      ...{ ...this.identity, ...this.reported, runtime, publishes, acceptsCode, filter, detector },
      ...{ filtering, detecting, imposed, available: availableTo(this.parts, this.request) },
    };
  }

  ask(request: ProxyRequest): void {
    request.publishes.forEach(checkTopicFilter);
    this.request = resolveChoices(this.parts, request, request);
    this.assembly = undefined;
    this.refresh(true);
  }

  resolve(choices: ProxyChoices): ProxyChoices {
    return resolveChoices(this.parts, this.request!, choices);
  }

  runs(subscription: string): boolean {
    return this.assembly?.subscriptions.some(({ id }) => id === subscription) ?? false;
  }

  /** Tells the client its assembly, if that has changed. With `wantsToo`, it is told all the wants anew. */
  refresh(wantsToo: boolean): void {
    if (!this.request) return;
    const { parts, rights, listener } = this;
    const assembly = assemble(parts, { ...this.request, ...this.host.imposed() }, rights);
    // First, so that it never filters by wants that it has not got.
    if (wantsToo) this.followWants(assembly.filtered);
    if (!this.assembly || stringifyJson(assembly) !== stringifyJson(this.assembly)) listener.assembled(assembly);
    this.assembly = assembly;
  }

  report(report: ProxyReport): void {
    this.reported = report;
  }

  adopt(finding: Finding): Promise<void> | undefined {
    const { subscriptions, pipeline } = this.parts;
    const entry = subscriptions.get(finding.subscription, (each) => isVisible(each, this.rights));
    if (!entry.run || !mayDetect(entry.run.subscription, this.rights))
      throw new ForbiddenError(`The subscription ${quote(finding.subscription)} does not run at this publisher.`);
    // One that is paused matches nothing, wherever it runs.
    return entry.stored.paused ? undefined : pipeline.adopt(entry.run, finding);
  }

  dispose(): void {
    this.request = undefined;
    this.feed?.dispose();
    this.host.closed();
  }

  private followWants(filtered: string[]): void {
    const { demand, subscriptions, counters } = this.parts;
    const widened = counters.counter('widened_wants', 'Conditions that were too many to send to a publisher');
    this.feed?.dispose();
    // One that filters nothing keeps what it has: it must not lose its wants before it hears that they no longer count.
    if (!filtered.length) return;
    this.feed = new WantFeed(demand, this.listener, {
      concerns: ({ topic }) =>
        filtered.some((each) => filtersOverlap(each, topic)) && this.rights.publish.hasSomeOf(topic),
      isHidden: (id) => [subscriptions.find(id) ?? []].flat().some((entry) => !isVisible(entry, this.rights)),
      isMovable: (id) => subscriptions.find(id)?.subscription?.at === 'publisher',
      widened: () => widened.add(),
    });
  }
}
