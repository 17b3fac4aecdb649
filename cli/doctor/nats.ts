import { messageOf } from '../../sdk/api/index.ts';
import { fail, ok, warn, type Finding } from './finding.ts';

const TIMEOUT = 5000;
const RISK = 'acknowledges a write before it has synced its disk, so a power cut can lose the last ones';
const SYNC = 'jetstream { sync_interval: always }';

/** A client is not told this, so it takes each server's monitoring port. */
async function checkSync(monitor: string): Promise<Finding> {
  try {
    const response = await fetch(new URL('/jsz', monitor), { signal: AbortSignal.timeout(TIMEOUT) });
    const { config } = (await response.json()) as { config: { sync_always?: boolean } };
    return config.sync_always
      ? ok('nats-sync', `NATS at ${monitor} syncs its disk before it acknowledges.`)
      : warn('nats-sync', `NATS at ${monitor} ${RISK}.`, `Put ${SYNC} into its configuration.`);
  } catch (error) {
    const mend = 'Start NATS with --http_port 8222, and name that port.';
    return fail('nats-sync', `${monitor} does not tell NATS's settings: ${messageOf(error)}.`, mend);
  }
}

async function checkSyncs(version: string, monitors: string | undefined): Promise<Finding[]> {
  if (version.localeCompare('2.10', 'en', { numeric: true }) < 0)
    return [warn('nats-sync', `NATS ${version} ${RISK}.`, `Use NATS 2.10 or later, with ${SYNC}.`)];
  if (monitors) return Promise.all(monitors.split(',').map((each) => checkSync(each.trim())));
  const mend = `Have each server run with ${SYNC}, and check that with --nats-monitor.`;
  return [warn('nats-sync', 'Whether NATS syncs its disk before it acknowledges cannot be seen from here.', mend)];
}

export async function checkNats(address: string, monitors?: string): Promise<Finding[]> {
  const { Nats } = await import('../../broker/cluster/nats/nats.ts');
  const quiet = (): void => undefined;
  try {
    const nats = await Nats.connect(address, 'tocsin doctor', { info: quiet, warn: quiet, error: quiet });
    const { version, cluster } = nats.connection.info!;
    await nats.manager.getAccountInfo().finally(() => nats.close());
    const message = `NATS ${version} answers, with JetStream`;
    const alone = `${message}, but is one server, so the cluster stops when it does.`;
    return [
      cluster ? ok('nats', `${message}.`) : warn('nats', alone, 'Run three, as a NATS cluster.'),
      ...(await checkSyncs(version, monitors)),
    ];
  } catch (error) {
    return [fail('nats', messageOf(error), 'Check that NATS runs with --jetstream, and that --cluster names it.')];
  }
}
