import { readFileSync } from 'node:fs';
import manifest from '../../package.json' with { type: 'json' };
import { fail, ok, warn, type Finding } from './finding.ts';

/** Enough for a few thousand clients. */
const FEW_FILES = 4096;

export function checkNode(version = process.versions.node): Finding {
  const least = manifest.engines.node.replace('>=', '');
  return version.localeCompare(least, 'en', { numeric: true }) >= 0
    ? ok('node', `Node.js ${version} runs Tocsin ${manifest.version}.`)
    : fail('node', `Node.js ${version} is too old.`, `Install ${least} or later.`);
}

/** The running broker's where the system tells it, else this process's own. Windows has none. */
function openFileLimit(pid: number | undefined): number | string | undefined {
  try {
    return /^Max open files +(\S+)/m.exec(readFileSync(`/proc/${pid ?? 'self'}/limits`, 'utf8'))?.[1];
  } catch {
    const { userLimits } = process.report.getReport() as { userLimits?: { open_files: { soft: number | string } } };
    return userLimits?.open_files.soft;
  }
}

export function checkOpenFiles(pid: number | undefined): Finding[] {
  const limit = openFileLimit(pid);
  if (limit === undefined) return [];
  const message = `The limit on open files is ${limit}`;
  const mend = 'Raise it with ulimit -n 65536, or with LimitNOFILE in the systemd unit.';
  return [
    Number(limit) < FEW_FILES
      ? warn('open-files', `${message}, and each client takes one.`, mend)
      : ok('open-files', `${message}.`),
  ];
}
