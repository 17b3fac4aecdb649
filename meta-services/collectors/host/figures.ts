import { cpus, freemem, loadavg, totalmem } from 'node:os';
import type { Clock, Data } from '../../../sdk/internal.ts';
import type { Figure } from './collect.ts';
import { readDisks } from './disk.ts';
import { networkRates } from './network.ts';
import { percentOf, usage } from './usage.ts';

/** Windows gives disk and network figures only through PowerShell, which costs far more than reading a file. */
const LEAST_POWERSHELL_INTERVAL = 30_000;

function cpuTimes(): { idle: number; total: number; cores: number } {
  const all = cpus();
  const sum = { idle: 0, total: 0, cores: all.length };
  for (const { user, nice, sys, idle, irq } of all.map(({ times }) => times)) {
    sum.idle += idle;
    sum.total += user + nice + sys + idle + irq;
  }
  return sum;
}

function cpuUse(): Figure['read'] {
  let before = cpuTimes();
  return (): Data[] => {
    const now = cpuTimes();
    const total = now.total - before.total;
    const busy = total - (now.idle - before.idle);
    before = now;
    if (total <= 0) return [];
    const reading = { percent: percentOf(busy, total), cores: now.cores };
    return [process.platform === 'win32' ? reading : { ...reading, load: Math.round(loadavg()[0]! * 100) / 100 }];
  };
}

async function readMemory(): Promise<Data[]> {
  const total = totalmem();
  // On macOS Node counts the file cache as used, so memory would always look full.
  const free =
    process.platform === 'darwin' ? (await (await import('systeminformation/mem')).mem()).available : freemem();
  return [usage(total - free, free, total)];
}

export function hostFigures({ every, diskEvery }: { every: number; diskEvery: number }, clock: Clock): Figure[] {
  const least = process.platform === 'win32' ? LEAST_POWERSHELL_INTERVAL : 0;
  const readNetwork = networkRates(clock);
  return [
    { topic: 'host/cpu', every, read: cpuUse() },
    { topic: 'host/memory', every, read: readMemory },
    { topic: 'host/disk', every: Math.max(diskEvery, least), read: readDisks },
    { topic: 'host/network', every: Math.max(every, least), begin: readNetwork, read: readNetwork },
  ];
}
