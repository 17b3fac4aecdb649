import { resolve } from 'node:path';
import { plural } from '../../engine/language/index.ts';
import { defaultDataDir, readAddress } from '../../broker/kernel/store/data-folder.ts';
import { ok, type Finding } from '../doctor/finding.ts';
import { checkData } from '../doctor/folder.ts';
import { checkNats } from '../doctor/nats.ts';
import { checkBroker } from '../doctor/running.ts';
import { checkSettings } from '../doctor/settings.ts';
import { checkNode, checkOpenFiles } from '../doctor/system.ts';
import type { BrokerFlags } from '../flags.ts';
import { EXIT, print, say } from '../output.ts';
import { readBrokerFlags } from '../settings.ts';

function linesOf({ check, status, message, mend }: Finding): string[] {
  const head = `${status.padEnd(4)}  ${check.padEnd(13)}  `;
  // A service's error may quote a stranger, who must not be able to steer the terminal.
  return [head + message.replace(/\p{Cc}/gu, ' '), ...(mend ? [' '.repeat(head.length) + mend] : [])];
}

export async function run(
  flags: BrokerFlags & { cluster?: string; natsMonitor?: string; json?: boolean },
): Promise<void> {
  const dataDir = resolve(flags.data ?? defaultDataDir());
  const chosen = readBrokerFlags(flags, dataDir);
  const pid = readAddress(dataDir)?.pid;
  const findings = [
    checkNode(),
    ...checkOpenFiles(pid),
    ...checkData(dataDir, flags.cluster !== undefined),
    ...(await checkSettings(dataDir, chosen, pid !== undefined)),
    ...(pid === undefined ? [ok('broker', 'None runs on this data folder.')] : await checkBroker(dataDir, pid)),
    ...(flags.cluster === undefined ? [] : await checkNats(flags.cluster, flags.natsMonitor)),
  ];
  const count = (wanted: Finding['status']): number => findings.filter(({ status }) => status === wanted).length;
  if (count('fail')) process.exitCode = EXIT.badInput;
  if (flags.json) return print([JSON.stringify({ ok: !count('fail'), findings })]);
  await print(findings.flatMap(linesOf));
  say(`${plural(count('fail'), 'failure')}, ${plural(count('warn'), 'warning')}.`);
}
