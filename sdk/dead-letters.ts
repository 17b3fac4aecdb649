import { messageOf, type LinkPeer } from './api/index.ts';
import type { Delivery, Queue } from './queue.ts';
import type { RecurringFault } from './recurring-fault.ts';
import type { BrokerContext } from './service.ts';

const KEPT = { maxEvents: 100_000, maxBytes: 2 ** 28 };
const LONGEST_REASON = 500;

/** What was meant for one far end, and did not get there. Those that it refuses are kept whole, in the queue `DLQ/NAME`. */
export class DeadLetters {
  readonly counts: Pick<LinkPeer, 'dropped' | 'lastDrop'> & { dropped: number } = { dropped: 0 };
  private queue: Queue | undefined;

  /** `kind` and `name` are those of the far end's own queue. */
  constructor(
    private readonly context: BrokerContext,
    private readonly options: { kind: string; name: string; refusals?: RecurringFault | undefined },
  ) {}

  /** For one that cannot be kept. */
  count(reason: unknown): void {
    this.counts.dropped++;
    this.counts.lastDrop = messageOf(reason);
  }

  /** In one turn, so that a crash finds it in exactly one of the two queues. */
  take(delivery: Delivery, reason: string): void {
    const { event, note } = delivery;
    const { kind, name, refusals } = this.options;
    const headers = {
      ...event.headers,
      'dead-letter-from': name,
      'dead-letter-reason': reason.slice(0, LONGEST_REASON),
    };
    this.queue ??= this.context.broker.openQueue({
      ...{ kind, name: `DLQ/${name}`, ...KEPT },
      ...{ durable: true, whenFull: 'drop-newest' },
    });
    this.queue.add(event.with({ headers, expires: undefined }), note);
    delivery.acknowledge('deadLettered');
    this.context.counter('dead_letters', 'Events set aside because a far end would not take them').add();
    this.count(reason);
    refusals?.report(reason);
  }
}
