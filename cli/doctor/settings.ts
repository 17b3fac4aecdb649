/** What a start with these flags would meet: the configuration, the settings, and the ports that follow from them. */
import { createSocket } from 'node:dgram';
import { once } from 'node:events';
import { createServer, isIPv6 } from 'node:net';
import { join } from 'node:path';
import { InputError, messageOf } from '../../sdk/api/index.ts';
import { Backtest } from '../../broker/kernel/backtest.ts';
import type { Configuration } from '../../broker/features/config/read.ts';
import { settingsOf } from '../../broker/features/config/services.ts';
import { systemReason } from '../../formats/files/bytes.ts';
import { formatProblem } from '../../engine/language/index.ts';
import { readLimits } from '../../broker/kernel/services/limits.ts';
import type { Manifest } from '../../sdk/internal.ts';
import { loadCertificates, type Pems } from '../../sdk/node/certificates.ts';
import { plainHostOf } from '../../sdk/node/tls.ts';
import { idOf } from '../../broker/kernel/services/manifests.ts';
import { DATABASE } from '../../broker/kernel/store/data-folder.ts';
import { inspect } from '../../broker/kernel/backup/inspect.ts';
import { SETTINGS, STATES } from '../../broker/kernel/services/service-choices.ts';
import { builtIn } from '../../meta-services/index.ts';
import { checkAll, tryInScratch } from '../configuration-check.ts';
import { PORT_FLAGS } from '../flags.ts';
import type { Chosen } from '../settings.ts';
import { fail, ok, warn, type Finding } from './finding.ts';

async function readConfiguration(file: string): Promise<Configuration> {
  const checked = await checkAll(file);
  const { source, configuration } = checked;
  // Its subscriptions may use tags that a library brings, and no library is run here.
  if (configuration.libraries.length) return configuration;
  const wrong = (await tryInScratch(checked)).find(({ isError }) => isError);
  if (wrong) throw new InputError(wrong.message);
  const backtest = await Backtest.open({ loaders: [builtIn], onMatch: () => {} });
  const [fault] = Object.entries(source.subscriptions).flatMap(([fallbackId, each]) =>
    backtest
      .check(each.text, { fallbackId })
      .flatMap((problem) => (problem.severity === 'error' ? formatProblem(problem, each.file) : [])),
  );
  await backtest.finish();
  if (fault) throw new InputError(fault);
  return configuration;
}

/** What was chosen in the console. A database that cannot be read has a finding of its own. */
function stored<T>(dataDir: string, collection: string): Map<string, T> {
  try {
    return inspect(join(dataDir, DATABASE), (database) => database.list<T>(collection));
  } catch {
    return new Map();
  }
}

/** Rejects with the system's reason if it cannot be listened on. */
async function tryPort(name: string, host: string, port: number): Promise<void> {
  const socket = /udp$/i.test(name)
    ? createSocket(isIPv6(host) ? 'udp6' : 'udp4').bind(port, host)
    : createServer().listen(port, host);
  await once(socket, 'listening').finally(() => socket.close());
}

function checkPort(name: string, host: string, port: number, isRequired: boolean, other: string): Promise<Finding> {
  const what = `${name} port ${port} on ${host}`;
  return tryPort(name, host, port).then(
    () => ok('ports', port ? `The ${what} is free.` : `A free ${name} port on ${host} will be picked.`),
    (cause: unknown) =>
      (isRequired ? fail : warn)(
        'ports',
        `The ${what} cannot be used: ${systemReason(cause)}.`,
        `Stop the program that has it, or give another with ${other}.`,
      ),
  );
}

async function checkCertificate(id: string, tls: Pems): Promise<Finding> {
  try {
    const { expires } = await loadCertificates(tls);
    if (expires <= Date.now()) return fail('tls', `The certificate ${tls.cert} of ${id} has expired.`, 'Renew it.');
    return ok('tls', `The certificate of ${id} fits its key.`);
  } catch (error) {
    return fail('tls', `${id}: ${messageOf(error)}`, 'Mend the file, or the setting that names it.');
  }
}

/** A broker that runs has its ports already, but goes on reading its certificates. */
async function checkListener(
  name: string,
  manifest: Manifest,
  values: unknown,
  isRequired: boolean,
  isRunning: boolean,
): Promise<Finding[]> {
  const id = idOf(manifest);
  const { data, error } = manifest.settings!.safeParse(values);
  if (error) {
    const { path, message } = error.issues[0]!;
    return [fail('configuration', `${[id, ...path].join('.')}: ${message}.`, 'Mend that setting.')];
  }
  const { host, port, tls } = data as { host: string; port: number; tls?: Pems & { port: number } };
  const findings = tls ? [await checkCertificate(id, tls)] : [];
  if (isRunning) return findings;
  for (const each of name === 'syslog' ? [name, 'syslog UDP'] : [name])
    findings.push(await checkPort(each, plainHostOf({ host, tls }), port, isRequired, `--${name}`));
  if (tls) findings.push(await checkPort(`${name} TLS`, host, tls.port, isRequired, `--set ${id}.tls.port=PORT`));
  return findings;
}

async function checkListeners(
  dataDir: string,
  chosen: Chosen,
  isRunning: boolean,
  configuration?: Configuration,
): Promise<Finding[]> {
  const manifests = new Map((await builtIn.load()).map(({ manifest }) => [idOf(manifest), manifest]));
  const [states, settings] = [stored<boolean>(dataDir, STATES), stored<object>(dataDir, SETTINGS)];
  const findings: Finding[] = [];
  for (const name of Object.keys(PORT_FLAGS)) {
    const id = `protocol.${name}`;
    const manifest = manifests.get(id)!;
    const wish = configuration?.services.get(id);
    const isRequired = name === 'http' || chosen.required.includes(id) || wish?.started === true;
    if (!isRequired && (wish || configuration?.minimal || !(states.get(id) ?? !manifest.startsStopped))) continue;
    const overrides = { ...settings.get(id), ...chosen.settings[id] };
    const values = configuration ? settingsOf(configuration, id, manifest, overrides) : overrides;
    findings.push(...(await checkListener(name, manifest, values, isRequired, isRunning)));
  }
  return findings;
}

export async function checkSettings(dataDir: string, chosen: Chosen, isRunning: boolean): Promise<Finding[]> {
  try {
    readLimits(chosen.limits);
    const configuration = chosen.config ? await readConfiguration(chosen.config) : undefined;
    return [
      ...(configuration ? [ok('configuration', `${chosen.config} is sound.`)] : []),
      ...(await checkListeners(dataDir, chosen, isRunning, configuration)),
    ];
  } catch (error) {
    return [fail('configuration', messageOf(error), 'Mend that, and run this again to check the ports.')];
  }
}
