import { disposable, type Client, type Disposable } from '../sdk/index.ts';
import type { BrokerSession } from './session.ts';

export interface Connected {
  readonly id: number;
  readonly since: number;
  readonly client: Client;
  readonly session: BrokerSession;
}

/** The clients that are connected now, over any protocol. */
export class Clients {
  private readonly connected = new Map<number, Connected>();
  private lastId = 0;

  get size(): number {
    return this.connected.size;
  }

  all(): Connected[] {
    return [...this.connected.values()];
  }

  find(id: number): Connected | undefined {
    return this.connected.get(id);
  }

  add(client: Client, session: BrokerSession, since: number): Disposable {
    const id = ++this.lastId;
    this.connected.set(id, { id, since, client, session });
    return disposable(() => this.connected.delete(id));
  }

  disconnectUsers(users: ReadonlySet<string>): void {
    for (const { client, session } of this.all()) {
      if (users.has(session.info.principal?.name ?? ''))
        client.disconnect('Its account, or its way into it, has ended.');
    }
  }
}
