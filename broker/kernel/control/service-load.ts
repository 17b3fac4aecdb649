/** How much each service has handled. It is worked out when asked for, from counts that the broker keeps anyway. */
import type { Kernel } from '../kernel.ts';
import { BrokerSession } from '../interact/session.ts';
import type { ServiceInfo, SubscriptionCounters } from '../../../sdk/internal.ts';

type Parts = Pick<Kernel, 'adapters' | 'pipeline' | 'services' | 'subscriptions'>;

export function sessionsOf({ services }: Pick<Kernel, 'services'>, id: string): BrokerSession[] {
  return [...(services.scopeOf(id)?.owned ?? [])].filter((each) => each instanceof BrokerSession);
}

export function loadOf(kernel: Parts, id: string, users: string[]): ServiceInfo['load'] {
  const { services, subscriptions, adapters, pipeline } = kernel;
  const { kind, mode } = services.manifest(id);
  const scope = services.scopeOf(id);
  const ofUsers = (counter: keyof SubscriptionCounters): number =>
    users.reduce((sum, user) => sum + (subscriptions.find(user)?.run?.counters[counter] ?? 0), 0);
  if (!scope) return undefined;
  switch (kind) {
    case 'protocol':
    case 'collector':
    case 'link': {
      const count = sessionsOf(kernel, id).reduce((sum, { published }) => sum + published, scope.publishedBefore);
      return { count, unit: 'events' };
    }
    case 'adapter':
      return { count: adapters.bodiesReadBy(id), unit: 'bodies' };
    case 'filter':
      return services.activeId(kind) === id ? { count: pipeline.traffic.total, unit: 'events' } : undefined;
    case 'detector':
    case 'operator':
      return { count: ofUsers('events'), unit: 'events' };
    case 'notifier':
      return { count: mode?.seesAll ? pipeline.traffic.pulse.matches : ofUsers('matches'), unit: 'matches' };
    default:
      return undefined;
  }
}
