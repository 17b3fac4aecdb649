/** The checks that ask a broker that runs. */
import { json } from 'node:stream/consumers';
import { messageOf, type PluginInfo, type ServiceInfo, type SubscriptionInfo } from '../../sdk/api/index.ts';
import { Connection } from '../connection.ts';
import { fail, ok, warn, type Finding } from './finding.ts';

const LOG = 'its log (journalctl -u tocsin under systemd)';

export async function checkBroker(dataDir: string, pid: number): Promise<Finding[]> {
  try {
    const connection = new Connection({ data: dataDir });
    const get = async <T>(path: string): Promise<T> => (await json(await connection.request(path))) as T;
    const info = await get<{ version: string; ports: Record<string, number> }>('/api/broker');
    const services = await get<ServiceInfo[]>('/api/services');
    const ports = Object.entries(info.ports).map(([name, port]) => `${name} ${port}`);
    const failed = services.flatMap(({ id, state, error, failedOn }) =>
      state === 'failed' || failedOn?.length
        ? fail(
            'services',
            `${id} has failed${failedOn?.length ? ` on ${failedOn.join(', ')}` : ''}: ${error}`,
            `Mend that, then start it in the console, or with POST /api/services/${id}/start.`,
          )
        : [],
    );
    for (const { name, error } of await get<PluginInfo[]>('/api/plugins'))
      if (error)
        failed.push(fail('services', `The plug-in ${name} is not loaded: ${error}`, 'Load it again, or remove it.'));
    const suspended = (await get<SubscriptionInfo[]>('/api/subscriptions')).filter(
      ({ state }) => state === 'suspended',
    );
    const [first] = suspended;
    return [
      ok('broker', `Tocsin ${info.version} runs as process ${pid}, and answers.`),
      ok('ports', `It listens on ${ports.join(', ')}.`),
      ...(failed.length ? failed : [ok('services', 'No service has failed.')]),
      first
        ? warn(
            'subscriptions',
            `${suspended.length} suspended, such as ${first.id}: ${first.reason}`,
            'Start the service that it needs, or edit it in the console.',
          )
        : ok('subscriptions', 'None is suspended.'),
    ];
  } catch (error) {
    return [
      fail(
        'broker',
        `Process ${pid} has the data folder, and gives no answer. ${messageOf(error)}`,
        `Read ${LOG}, and restart it.`,
      ),
    ];
  }
}
