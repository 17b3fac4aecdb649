import {
  portableCondition,
  printExpression,
  type Demand,
  type Disposable,
  type ProxyListener,
  type ProxyWant,
  type Want,
} from '../../../sdk/internal.ts';

/** Past this many different conditions on one topic filter, a publisher is told to send all of its events. */
const MAX_CONDITIONS_PER_TOPIC = 10_000;

interface Shared {
  readonly text: string;
  readonly want: ProxyWant;
  count: number;
}

export interface WantFeedOptions {
  concerns(want: Want): boolean;
  /** Whether that stored subscription may run at a publisher. */
  isMovable(subscription: string): boolean;
  /** Whether the publisher may not read that stored subscription, and so is only told that some events are wanted. */
  isHidden(subscription: string): boolean;
  widened(): void;
}

/** Keeps one publisher told of the wants that concern it. Equal wants travel once. */
export class WantFeed implements Disposable {
  private readonly byText = new Map<string, Shared>();
  private readonly byWant = new Map<Want, Shared>();
  private readonly perTopic = new Map<string, number>();
  private lastKey = 0;
  private isOpen = true;
  private readonly following: Disposable;

  constructor(
    demand: Demand,
    listener: ProxyListener,
    private readonly options: WantFeedOptions,
  ) {
    listener.wanted({ reset: true, added: demand.current().flatMap((want) => this.add(want)), removed: [] });
    const tell = (added: ProxyWant[], removed: number[]): void => {
      if (added.length || removed.length) listener.wanted({ reset: false, added, removed });
    };
    // At once, so that a client hears of its own want before the answer to its subscribing, and holds nothing back from itself.
    this.following = demand.follow((want, change) => {
      if (change === 'added') return tell(this.add(want), []);
      // Later in this turn: an edit takes a subscription's wants away before it brings the new ones, and there must be no gap.
      queueMicrotask(() => this.isOpen && tell([], this.remove(want)));
    });
  }

  dispose(): void {
    this.isOpen = false;
    this.following.dispose();
  }

  /** Gives what the publisher does not know yet. */
  private add(want: Want): ProxyWant[] {
    if (!this.options.concerns(want)) return [];
    const { topic, subscription } = want;
    const isHidden = subscription !== undefined && this.options.isHidden(subscription);
    const condition = isHidden ? undefined : portableCondition(want.condition);
    const unless =
      subscription !== undefined && !isHidden && this.options.isMovable(subscription) ? subscription : undefined;
    const textOf = (when?: string): string => JSON.stringify([topic, when, unless]);
    let when = condition && printExpression(condition);
    if (!this.byText.has(textOf(when)) && (this.perTopic.get(topic) ?? 0) >= MAX_CONDITIONS_PER_TOPIC) {
      when = undefined;
      this.options.widened();
    }
    const text = textOf(when);
    const shared = this.byText.get(text) ?? { text, want: { key: ++this.lastKey, topic, when, unless }, count: 0 };
    this.byWant.set(want, shared);
    if (shared.count++) return [];
    this.byText.set(text, shared);
    this.tally(topic, 1);
    return [shared.want];
  }

  /** Gives the keys that the publisher can forget. */
  private remove(want: Want): number[] {
    const shared = this.byWant.get(want);
    this.byWant.delete(want);
    if (!shared || --shared.count) return [];
    this.byText.delete(shared.text);
    this.tally(want.topic, -1);
    return [shared.want.key];
  }

  private tally(topic: string, by: number): void {
    const count = (this.perTopic.get(topic) ?? 0) + by;
    if (count) this.perTopic.set(topic, count);
    else this.perTopic.delete(topic);
  }
}
