import type { Output, ServiceInfo } from '../../sdk/api/index.ts';
import { plural } from '../../engine/language/index.ts';
import { call, change } from '../connection/calls.ts';
import { useConnection } from '../connection/connection.ts';
import { desktop } from '../connection/transports.ts';
import { confirm } from '../ui/confirm.ts';
import { showFailure, toast } from '../ui/toast.ts';

const MOST_NAMED = 12;

/** What a stop would do, a line for each thing. */
export function effectsOf(
  { ports }: ServiceInfo,
  { subscriptions, services, clients, others }: Output<'services.impact'>,
): string[] {
  const carriesConsole = ports?.http !== undefined && (!desktop || useConnection.getState().remote !== undefined);
  const more = subscriptions.length - MOST_NAMED;
  return [
    ...(carriesConsole ? ['This console would lose its way to the broker'] : []),
    ...(clients ? [`${plural(clients, 'client')} would be disconnected`] : []),
    ...services.map((id) => `The service ${id} would stop`),
    ...subscriptions.slice(0, MOST_NAMED).map((id) => `The subscription ${id} would be suspended`),
    ...(more > 0 ? [`So would ${more} more`] : []),
    ...others,
  ];
}

/** Asks first, if anything would notice. Only a listener's clients notice a restart. */
export async function mayInterrupt(service: ServiceInfo, doing: 'Stop' | 'Restart'): Promise<boolean> {
  const impact = await call('services.impact', { id: service.id });
  const items = effectsOf(
    service,
    doing === 'Stop' ? impact : { ...impact, subscriptions: [], services: [], others: [] },
  );
  const text = doing === 'Stop' ? 'Until it is started again:' : 'For a moment:';
  return !items.length || confirm({ title: `${doing} ${service.id}?`, text, items, action: `${doing} anyway` });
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
