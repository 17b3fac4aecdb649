import type { Output, ServiceInfo } from '../../sdk/api/index.ts';
import { plural } from '../../engine/language/index.ts';
import { call, change } from '../connection/calls.ts';
import { useConnection } from '../connection/connection.ts';
import { desktop } from '../connection/transports.ts';
import { dependantsOf, nodeOfService } from '../dependants/dependants.ts';
import { confirm } from '../ui/confirm.ts';
import { showFailure, toast } from '../ui/toast.ts';

/** What a stop would do, a line for each thing. The map names those that it would do that to. */
export function effectsOf(
  { ports }: ServiceInfo,
  { subscriptions, services, clients, others }: Output<'services.impact'>,
): string[] {
  const carriesConsole = ports?.http !== undefined && (!desktop || useConnection.getState().remote !== undefined);
  return [
    ...(carriesConsole ? ['This console would lose its way to the broker'] : []),
    ...(clients ? [`${plural(clients, 'client')} would be disconnected`] : []),
    ...(services.length ? [`${plural(services.length, 'other service')} would stop`] : []),
    ...(subscriptions.length ? [`${plural(subscriptions.length, 'subscription')} would be suspended`] : []),
    ...others,
  ];
}

/** Asks first, if anything would notice. Only a listener's clients notice a restart. */
export async function mayInterrupt(service: ServiceInfo, doing: 'Stop' | 'Restart'): Promise<boolean> {
  const { id } = service;
  const isStop = doing === 'Stop';
  const [impact, dependants] = await Promise.all([
    call('services.impact', { id }),
    isStop ? dependantsOf(nodeOfService(id)) : undefined,
  ]);
  const items = effectsOf(service, isStop ? impact : { ...impact, subscriptions: [], services: [], others: [] });
  if (!items.length && !dependants?.lines.length) return true;
  const text = !isStop
    ? 'For a moment:'
    : items.length
      ? 'Until it is started again:'
      : 'It stays off until it is started again.';
  return confirm({ title: `${doing} ${id}?`, text, items, dependants, action: `${doing} anyway` });
}

async function stop(service: ServiceInfo): Promise<void> {
  if (await mayInterrupt(service, 'Stop')) await change('services.stop', { id: service.id, force: true });
}

export function setRunning(service: ServiceInfo, running: boolean): void {
  const { id } = service;
  if (running) change('services.start', { id }).catch(showFailure(`Cannot start ${id}`));
  else stop(service).catch(showFailure(`Cannot stop ${id}`));
}

export function activate({ id, kind }: ServiceInfo): void {
  change('services.activate', { id, kind }).then(
    () => toast({ kind: 'done', title: `${id} is in charge`, text: 'All that waited has moved over.' }),
    showFailure(`Cannot make ${id} the active ${kind}`),
  );
}
