import type { Disposable } from '../sdk/internal.ts';
import { ClosedError, ConnectionLostError, type Connection } from './connection.ts';

export interface StandingRequest {
  /** Asks the broker, with `requestNow`. It is called again on each new connection. */
  begin(name: string): Promise<unknown>;
  /** The message that takes it back. */
  end: string;
  /** By the type of message: what to do with those that come under its name. */
  on?: Record<string, (fields: never) => void>;
  /** It is over: the broker refused it on a later connection, or without an error, the client was closed. */
  over(error?: unknown): void;
}

export interface Standing extends Disposable {
  readonly name: string;
  /** Resolves when the broker has first agreed, and rejects if it refuses. */
  readonly begun: Promise<void>;
}

/** The requests that hold until they are taken back, and so are made again after each reconnection. */
export class StandingRequests {
  private readonly all = new Map<string, StandingRequest>();
  private readonly types = new Set<string>();
  private serial = 0;

  constructor(private readonly connection: Connection) {
    connection.onOpen(() => Promise.all([...this.all].map(([name, request]) => this.renew(name, request))));
    connection.changed.listen((state) => {
      const { reason } = connection;
      if (state === 'closed')
        for (const name of this.all.keys()) this.finish(name, reason instanceof ClosedError ? undefined : reason);
    });
  }

  open(request: StandingRequest, signal?: AbortSignal): Standing {
    const { connection, all } = this;
    const name = `c${++this.serial}`;
    for (const type of Object.keys(request.on ?? {})) this.route(type);
    let isWanted = true;
    const begin = async (): Promise<void> => {
      while (connection.state !== 'online') await connection.online(signal);
      if (!isWanted) return;
      all.set(name, request);
      await request.begin(name).catch((error: unknown) => {
        all.delete(name);
        if (error instanceof ConnectionLostError) return begin();
        throw error;
      });
    };
    const dispose = (): void => {
      isWanted = false;
      if (all.delete(name)) connection.requestNow(request.end, { name }).catch(() => undefined);
    };
    return { name, begun: begin(), dispose };
  }

  private async renew(name: string, request: StandingRequest): Promise<void> {
    try {
      await request.begin(name);
    } catch (error) {
      // One that is refused must not cost the others their connection.
      if (!(error instanceof ConnectionLostError)) this.finish(name, error);
    }
  }

  private finish(name: string, error: unknown): void {
    const request = this.all.get(name);
    this.all.delete(name);
    request?.over(error);
  }

  private route(type: string): void {
    if (this.types.has(type)) return;
    this.types.add(type);
    this.connection.on<{ name: string }>(type, (fields) => this.all.get(fields.name)?.on?.[type]?.(fields as never));
  }
}
