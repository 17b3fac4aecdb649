import { createHash } from 'node:crypto';
import {
  TocsinError,
  type Counter,
  type EventInit,
  type Payload,
  type Published,
  type SessionInfo,
} from '../../../sdk/internal.ts';
import type { CloudEvents } from './cloud-events.ts';
import type { IdempotencyKeys } from './idempotency-keys.ts';

class KeyReusedError extends TocsinError {
  override readonly status = 422;
  override readonly title = 'Idempotency key reused';
}

/** 128 bits, so that a key takes the same room however long it was. */
const digest = (parts: unknown[], body: Uint8Array | string = ''): string =>
  createHash('sha256').update(JSON.stringify(parts)).update(body).digest().toString('base64url', 0, 16);

/** A service's own session has no account. No account's name has a space. */
const accountOf = ({ principal, source }: SessionInfo): string => principal?.name ?? ` ${source}`;

/** All that is the same in a retry. The expiry is not, since it counts from each arrival. */
function fingerprintOf(
  { topic, contentType, headers = {}, body }: Payload,
  defaults: Partial<EventInit>,
  source: string,
): string {
  const sorted = Object.entries(headers).sort(([a], [b]) => (a < b ? -1 : 1));
  return digest([topic, contentType, sorted, source, defaults.priority, defaults.retained], body);
}

/** One promise for several, if there is any. */
export function allSaved(waits: Iterable<Promise<void> | undefined>): Promise<void> | undefined {
  const distinct = [...new Set(waits)].filter((each) => each !== undefined);
  if (distinct.length < 2) return distinct[0];
  const saved = Promise.all(distinct).then(() => undefined);
  // Not every publisher asks for an acknowledgement.
  saved.catch(() => undefined);
  return saved;
}

/** Makes what is published again count once. A retry is acknowledged when the first is, and a refusal leaves no key. */
export class Retries {
  constructor(
    readonly keys: IdempotencyKeys,
    private readonly repeats: Counter,
  ) {}

  /** For a request with an idempotency key. */
  request(
    info: SessionInfo,
    given: string,
    payload: Payload,
    defaults: Partial<EventInit>,
    publish: () => Published,
  ): Published {
    const [account, key] = [accountOf(info), digest([given])];
    const fingerprint = fingerprintOf(payload, defaults, info.source);
    const known = this.keys.find(account, key);
    if (!known) {
      const { ids, saved } = publish();
      return { ids, saved: this.keys.add(account, key, saved, { fingerprint, ids }) };
    }
    if (known.answer?.fingerprint !== fingerprint)
      throw new KeyReusedError('This idempotency key came with another request before. Give each request its own.');
    const { ids } = known.answer;
    this.repeats.add(ids.length);
    return { ids, saved: known.saved?.() };
  }

  /**
   * Sends an event without the CloudEvents that were sent before, or not at all if that leaves none.
   * @param queue The point-to-point queue that it goes to. Each has a count of its own, apart from the topics'.
   */
  cloudEvents(
    info: SessionInfo,
    event: EventInit,
    found: CloudEvents,
    send: (event: EventInit) => Promise<void> | undefined,
    queue = '',
  ): Promise<void> | undefined {
    const account = accountOf(info);
    const fresh = new Set<string>();
    const waits: (Promise<void> | undefined)[] = [];
    const marked = found.names.map((name) => {
      if (!name) return true;
      const key = digest([...name, queue]);
      const known = this.keys.find(account, key);
      if (!known && !fresh.has(key)) return Boolean(fresh.add(key));
      waits.push(known?.saved?.());
      this.repeats.add();
      return false;
    });
    if (waits.length && !marked.includes(true)) return allSaved(waits);
    const saved = send(waits.length ? found.only!(marked) : event);
    for (const key of fresh) waits.push(this.keys.add(account, key, saved));
    return allSaved([...waits, saved]);
  }
}
