import { NotFoundError, formatTime, type ProxyChoices, type ProxyEnd, type ProxyHost } from '../../../sdk/internal.ts';
import type { BrokerSession } from '../../kernel/interact/session.ts';
import type { Collection } from '../../kernel/store/collection.ts';
import type { ProxyInfo } from './api.ts';
import { ConnectedProxy, type ProxyIdentity, type ProxyParts } from './proxy.ts';

const IMPOSED = { name: 'proxies', noun: 'proxy assembly', max: 100_000 };

const keyOf = ({ user, name }: ProxyIdentity): string => JSON.stringify([user, name]);

/** The connected proxies. Each is assembled anew when a service, a subscription or a right that it depends on changes. */
export class Proxies implements ProxyHost {
  private readonly connected = new Map<number, ConnectedProxy>();
  private lastId = 0;
  private isDue = false;

  private constructor(
    private readonly parts: ProxyParts,
    private readonly imposed: Collection<ProxyChoices>,
  ) {
    const { services, subscriptions, authenticator } = parts;
    services.changed.listen(() => this.refreshSoon());
    authenticator.changed.listen(() => this.connected.forEach((proxy) => proxy.refresh(true)));
    subscriptions.changed.listen((id) => {
      const isMovable = subscriptions.find(id)?.subscription?.at === 'publisher';
      if (isMovable || [...this.connected.values()].some((proxy) => proxy.runs(id))) this.refreshSoon();
    });
  }

  static async load(parts: ProxyParts): Promise<Proxies> {
    return new Proxies(parts, await parts.collections.open<ProxyChoices>(IMPOSED));
  }

  open(...[{ session, principal, address }, listener]: Parameters<ProxyHost['open']>): ProxyEnd {
    const name = (session as BrokerSession).info.source.replace(/^[^:]*:/, '');
    const identity = {
      id: ++this.lastId,
      name,
      user: principal.name,
      address,
      since: formatTime(this.parts.pipeline.now()),
    };
    const proxy = new ConnectedProxy(identity, this.parts, listener, {
      imposed: () => this.imposed.find(keyOf(identity)) ?? {},
      closed: () => this.connected.delete(identity.id),
    });
    this.connected.set(identity.id, proxy);
    return proxy;
  }

  list(): ProxyInfo[] {
    return [...this.connected.values()].flatMap(({ info }) => info ?? []);
  }

  impose(id: number, given: ProxyChoices): ProxyInfo {
    const proxy = this.connected.get(id);
    if (!proxy?.info) throw new NotFoundError(`No proxy with the id ${id} is connected.`);
    const key = keyOf(proxy.identity);
    const chosen = Object.entries(proxy.resolve(given)).filter(([, value]) => value !== undefined);
    if (chosen.length) this.imposed.put(key, Object.fromEntries(chosen));
    else this.imposed.delete(key);
    for (const each of this.connected.values()) if (keyOf(each.identity) === key) each.refresh(true);
    return proxy.info;
  }

  private refreshSoon(): void {
    if (this.isDue || !this.connected.size) return;
    this.isDue = true;
    queueMicrotask(() => {
      this.isDue = false;
      for (const proxy of this.connected.values()) proxy.refresh(false);
    });
  }
}
