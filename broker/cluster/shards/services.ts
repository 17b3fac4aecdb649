import type { BrokerAccess, Running } from '../../../sdk/internal.ts';
import type { Notifiers } from '../../kernel/notify/manager.ts';
import type { ServiceManager } from '../../kernel/services/manager.ts';
import type { Scope } from '../../kernel/services/scope.ts';
import { Turns } from '../../kernel/services/turns.ts';

/** Each running service whose manifest says `inShards`, started once more for one shard. */
export class ShardServices implements Notifiers {
  /** While they are being made to fit the node's. No event may pass meanwhile, or a session would miss it. */
  changing: Promise<void> | undefined;
  /** `of` is the node's own instance. */
  private readonly started = new Map<
    string,
    { of: unknown; scope: Scope; running: Running<'notifier' | 'protocol'> }
  >();
  private readonly turns = new Turns();
  private isClosed = false;

  constructor(
    private readonly services: ServiceManager,
    private readonly brokerFor: (id: string, scope: Scope) => BrokerAccess,
    private readonly changed: () => void,
  ) {}

  running(): Running<'notifier'>[] {
    const all = Array.from(this.started.values(), ({ running }) => running);
    return all.filter(({ manifest }) => manifest.kind === 'notifier') as Running<'notifier'>[];
  }

  fail(id: string, error: unknown): void {
    this.services.fail(id, error);
  }

  follow(): Promise<void> {
    const changing = this.turns
      .take(() => this.fit())
      .then(() => void (this.changing === changing && (this.changing = undefined)));
    return (this.changing = changing);
  }

  close(): Promise<void> {
    this.isClosed = true;
    return this.follow();
  }

  private async fit(): Promise<void> {
    const { services, started } = this;
    const wanted = (): Running<'notifier' | 'protocol'>[] =>
      [...services.running('notifier'), ...services.running('protocol')].filter(
        ({ manifest }) => manifest.inShards && !this.isClosed,
      );
    for (const [id, { of, scope }] of [...started].reverse()) {
      if (wanted().some(({ instance }) => instance === of)) continue;
      started.delete(id);
      await scope.close();
    }
    const start = async (own: Running<'notifier' | 'protocol'>): Promise<void> => {
      try {
        const { scope, instance } = await services.startAgain(own.id, this.brokerFor);
        started.set(own.id, { of: own.instance, scope, running: { ...own, instance: instance as never } });
      } catch (error) {
        if (!this.isClosed) services.fail(own.id, error);
      }
    };
    await Promise.all(wanted().flatMap((own) => (started.has(own.id) ? [] : start(own))));
    this.changed();
  }
}
