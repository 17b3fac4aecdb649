import tls from 'node:tls';

/** Electron's Node has these, and the oldest one that the command line runs on has not. */
interface Trust {
  getCACertificates(which: 'default' | 'system'): string[];
  setDefaultCACertificates(certificates: string[]): void;
}

let isDone = false;

/**
 * Has this thread also trust the authorities that the computer trusts, as its browsers do. The packaged app reads no
 * NODE_EXTRA_CA_CERTS, so it could not otherwise reach a company's own servers.
 */
export function trustSystemAuthorities(): void {
  if (isDone) return;
  isDone = true;
  const trust = tls as unknown as Trust;
  try {
    trust.setDefaultCACertificates([...trust.getCACertificates('default'), ...trust.getCACertificates('system')]);
  } catch (error) {
    console.error(`This computer's certificates cannot be read, so only the usual ones are trusted: ${String(error)}`);
  }
}
