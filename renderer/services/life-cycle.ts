import { ConflictError, type ServiceInfo } from '../../broker/api/index.ts';
import { change } from '../connection/calls.ts';
import { desktop } from '../connection/transports.ts';
import { confirm } from '../ui/confirm.ts';
import { showFailure } from '../ui/toast.ts';

async function stop({ id, ports }: ServiceInfo): Promise<void> {
  const question = { title: `Stop ${id}?`, action: 'Stop anyway' };
  const text = 'This console reaches the broker through it, and will not be able to start it again.';
  if (!desktop && ports?.http !== undefined && !(await confirm({ ...question, text }))) return;
  try {
    await change('services.stop', { id });
  } catch (error) {
    const affected = error instanceof ConflictError && error.extras.affected;
    if (!affected) throw error;
    const items = [
      ...affected.subscriptions.map((name) => `The subscription ${name}`),
      ...affected.services.map((name) => `The service ${name}`),
    ];
    if (await confirm({ ...question, text: 'These need it, and would stop working:', items })) {
      await change('services.stop', { id, force: true });
    }
  }
}

export function setRunning(service: ServiceInfo, running: boolean): void {
  const { id } = service;
  if (running) change('services.start', { id }).catch(showFailure(`Cannot start ${id}`));
  else stop(service).catch(showFailure(`Cannot stop ${id}`));
}

export function activate({ id, kind }: ServiceInfo): void {
  change('services.activate', { id, kind }).catch(showFailure(`Cannot make ${id} the active ${kind}`));
}
