import { topicsReadBy } from '../../../../engine/detection/graph.ts';
import { TROUBLE_TOPICS } from '../../../../sdk/internal.ts';
import type { Kernel } from '../../../kernel/kernel.ts';
import type { Alerting } from '../outbox/alerting.ts';
import { channelOf } from '../outbox/delivery.ts';

const FAILURES_TO_BE_DEAD = 3;
/** A channel that nothing has tried for so long is no longer known to be dead. */
const KNOWN_FOR = 3_600_000;

/**
 * How sending goes. A message about Tocsin's own troubles counts only when it gets through: were its failure a trouble,
 * the end of each would begin the next.
 */
export class SendHealth {
  deadLetters = 0;
  /** By lane, so that one dead web address shows among working ones: those since its last success. */
  private readonly failures = new Map<string, { count: number; time: number }>();
  private reporters: Set<string> | undefined;

  constructor(
    private readonly alerting: Alerting,
    private readonly subscriptions: Kernel['subscriptions'],
  ) {
    subscriptions.changed.listen(() => (this.reporters = undefined));
    alerting.deliveries.died.listen((subscription) => {
      if (!this.isReporter(subscription)) this.deadLetters++;
    });
    alerting.outbox.post.answered.listen(({ channel, lane, outcome, subscription }) => {
      if (outcome === 'sent') for (const name of [lane, channel]) this.failures.delete(name);
      else if (outcome === 'failed' && !this.isReporter(subscription))
        this.failures.set(lane, { count: (this.failures.get(lane)?.count ?? 0) + 1, time: alerting.now() });
    });
  }

  /** For one that was dead before a restart, which mends nothing by itself. */
  presumeDead(channel: string): void {
    this.failures.set(channel, { count: FAILURES_TO_BE_DEAD, time: this.alerting.now() });
  }

  failing(): string[] {
    for (const [lane, { time }] of this.failures)
      if (this.alerting.now() - time >= KNOWN_FOR) this.failures.delete(lane);
    const dead = [...this.failures].filter(([, { count }]) => count >= FAILURES_TO_BE_DEAD);
    return [...new Set(dead.map(([lane]) => channelOf(lane)))];
  }

  /** Whether it reads the troubles, itself or through the matches of others. */
  private isReporter(id: string | null): boolean {
    if (!this.reporters) {
      const { subscriptions } = this;
      const entries = new Set(
        subscriptions
          .all()
          .filter(({ subscription: it }) => it && topicsReadBy(it).some((topic) => topic.startsWith(TROUBLE_TOPICS))),
      );
      for (const entry of entries) for (const reader of subscriptions.readersOf(entry)) entries.add(reader);
      this.reporters = new Set([...entries].map(({ stored }) => stored.id));
    }
    return id !== null && this.reporters.has(id);
  }
}
