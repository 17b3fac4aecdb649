import { readFile } from 'node:fs/promises';
import { networkInterfaces } from 'node:os';
import { elapsed, type Clock, type Data } from '../../../sdk/internal.ts';

/** Bytes so far, by interface. */
type Totals = Map<string, { received: number; sent: number }>;

/** Those with an address, loopback only if there is no other. That leaves out the many that containers and tunnels add. */
function interfacesInUse(): string[] {
  const all = Object.entries(networkInterfaces());
  const outward = all.filter(([, addresses]) =>
    addresses?.some(({ internal, address }) => !internal && !address.startsWith('fe80:')),
  );
  return (outward.length ? outward : all).map(([name]) => name);
}

async function readTotals(): Promise<Totals> {
  const names = interfacesInUse();
  if (process.platform !== 'linux') {
    const { networkStats } = await import('systeminformation/network-stats');
    const all = await networkStats(names);
    return new Map(all.map(({ iface, rx_bytes, tx_bytes }) => [iface, { received: rx_bytes, sent: tx_bytes }]));
  }
  const rows = (await readFile('/proc/net/dev', 'utf8')).split('\n').map((line) => line.trim().split(/[:\s]+/));
  return new Map(
    rows
      .filter(([name]) => names.includes(name!))
      .map((row) => [row[0]!, { received: Number(row[1]), sent: Number(row[9]) }]),
  );
}

/** Gives a function that reads each interface's bytes a second since it was last called. */
export function networkRates(clock: Clock, read = readTotals): () => Promise<Data[]> {
  let last = { time: 0, totals: new Map() as Totals };
  return async () => {
    const totals = await read();
    const before = last;
    last = { time: elapsed(clock), totals };
    const seconds = (last.time - before.time) / 1000;
    return [...totals].flatMap(([name, now]) => {
      const then = before.totals.get(name);
      // Totals start again when an interface does.
      if (!then || seconds <= 0 || now.received < then.received || now.sent < then.sent) return [];
      const rate = (way: keyof typeof now): number => Math.round((now[way] - then[way]) / seconds);
      return [{ interface: name, received: rate('received'), sent: rate('sent') }];
    });
  };
}
