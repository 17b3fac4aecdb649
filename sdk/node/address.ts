import { BlockList, isIP } from 'node:net';
import { networkInterfaces } from 'node:os';
import ipaddr from 'ipaddr.js';

const loopback = new BlockList();
loopback.addSubnet('127.0.0.0', 8, 'ipv4');
loopback.addAddress('::1', 'ipv6');

/** Whether an IP address, or the name `localhost`, means this computer. */
export function isLoopback(host: string): boolean {
  const version = isIP(host);
  return version === 0 ? host === 'localhost' : loopback.check(host, version === 4 ? 'ipv4' : 'ipv6');
}

const RANGE_WORDS: Record<string, string> = {
  loopback: 'a loopback address',
  private: 'a private address',
  uniqueLocal: 'a private address',
  carrierGradeNat: 'a private address',
  linkLocal: 'a link-local address',
};

/** This computer's addresses, each with the length of its network's prefix. */
function ownNetworks(): string[] {
  return Object.values(networkInterfaces()).flatMap((each) => each?.flatMap(({ cidr }) => cidr ?? []) ?? []);
}

/** What kind of address this is, if it is not one on the public internet. It makes no connection. */
export function whyNotPublic(address: string, own: readonly string[] = ownNetworks()): string | undefined {
  if (!isIP(address)) return 'not an IP address';
  let parsed = ipaddr.process(address.replace(/%.*/, ''));
  // On a network with only IPv6, every IPv4 host has such an address, so it is the one inside that counts.
  if (parsed.kind() === 'ipv6' && parsed.match(ipaddr.parseCIDR('64:ff9b::/96')))
    parsed = ipaddr.fromByteArray(parsed.toByteArray().slice(-4));
  const range = parsed.range();
  // IPv6 has public addresses only in 2000::/3.
  if (range !== 'unicast' || (parsed.kind() === 'ipv6' && parsed.toByteArray()[0]! >> 5 !== 1))
    return RANGE_WORDS[range] ?? 'a reserved address';
  const near = own
    .map((cidr) => ipaddr.parseCIDR(cidr))
    .some((net) => net[0].kind() === parsed.kind() && parsed.match(net));
  return near ? "on this computer's own network" : undefined;
}
