import { usePoll } from './calls.ts';
import { useConnection } from './connection.ts';
import { desktop } from './transports.ts';

interface Origin {
  /** Of the HTTP listener. */
  origin: string;
  /** With no brackets round an IPv6 address. */
  host: string;
  /** Undefined until the broker has answered. */
  ports: Record<string, number> | undefined;
  error: string | undefined;
}

/** Where a program on this computer reaches the broker. */
export function useOrigin(): Origin {
  const remote = useConnection((connection) => connection.remote);
  const { data, error } = usePoll('broker.info', {}, 5000);
  const origin = remote ?? (desktop ? `http://127.0.0.1:${data?.ports.http ?? ''}` : location.origin);
  return { origin, host: new URL(origin).hostname.replace(/[[\]]/g, ''), ports: data?.ports, error };
}
