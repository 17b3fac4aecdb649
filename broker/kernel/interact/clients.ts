import { disposable, type Client, type Disposable, type SessionInfo } from '../../../sdk/internal.ts';

export interface Connected<Own> {
  readonly id: number;
  readonly since: number;
  readonly client: Client;
  readonly session: Own;
}

/** The clients that are connected now, over any protocol. */
export class Clients<Own extends { readonly info: SessionInfo }> {
  private readonly connected = new Map<number, Connected<Own>>();
  private lastId = 0;

  get size(): number {
    return this.connected.size;
  }

  all(): Connected<Own>[] {
    return [...this.connected.values()];
  }

  find(id: number): Connected<Own> | undefined {
    return this.connected.get(id);
  }

  add(client: Client, session: Own, since: number): Disposable {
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
