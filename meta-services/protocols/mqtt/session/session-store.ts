/** What of a session is on disk, apart from the events in its queue. */
import type { Principal, Storage } from '../../../../sdk/internal.ts';
import type { FilterRequest, Message } from '../wire/read.ts';

/** What a client asked for with one topic filter. */
export interface SubscriptionOptions extends Omit<FilterRequest, 'retainHandling'> {
  /** The subscription identifier. */
  id?: number | undefined;
  selector?: string | undefined;
  format?: string | undefined;
}

/** With its body in Base64. */
export type Will = Omit<Message, 'body'> & { body: string };

export interface SessionRecord {
  principal: Principal;
  /** False for one that is stored only for its will. */
  persistent: boolean;
  /** Seconds. */
  expiry: number;
  /** When its client last connected. */
  joined?: number;
  /** When its client left. Absent while it is connected. */
  left?: number | undefined;
  will?: Will | undefined;
}

/** A delivery that is under way. */
export interface SentRecord {
  id: number;
  /** Its event's place in the session's queue. */
  position: number;
  qos: number;
  /** The client has the event, and only PUBREL and PUBCOMP remain. */
  released: boolean;
}

interface Entries {
  filters: SubscriptionOptions;
  sent: SentRecord;
  /** The packet id of a QoS 2 publish that awaits its PUBREL. */
  received: number;
}

export type StoredSession = { record: SessionRecord } & { [Name in keyof Entries]: Entries[Name][] };

export const SESSIONS = 'sessions';
/** No client id holds it. */
const SEPARATOR = '\0';

/** One persistent session's entries. Each is a document of its own, so that a change writes no more than itself. */
export class SessionStore {
  constructor(
    private readonly storage: Storage,
    private readonly clientId: string,
  ) {}

  put<Name extends keyof Entries>(collection: Name, key: string | number, entry: Entries[Name]): void {
    this.storage.put(collection, this.clientId + SEPARATOR + key, entry);
  }

  delete(collection: keyof Entries, key: string | number): void {
    this.storage.delete(collection, this.clientId + SEPARATOR + key);
  }

  saved(): Promise<void> {
    return this.storage.saved();
  }
}

export async function loadSessions(storage: Storage): Promise<Map<string, StoredSession>> {
  const sessions = new Map<string, StoredSession>();
  for (const [clientId, record] of await storage.list<SessionRecord>(SESSIONS)) {
    sessions.set(clientId, { record, filters: [], sent: [], received: [] });
  }
  for (const collection of sessions.size ? (['filters', 'sent', 'received'] as const) : []) {
    for (const [key, entry] of await storage.list<never>(collection)) {
      sessions.get(key.slice(0, key.indexOf(SEPARATOR)))?.[collection].push(entry);
    }
  }
  return sessions;
}
