import {
  portableCondition,
  printExpression,
  type Demand,
  type Disposable,
  type ProxyListener,
  type ProxyWant,
  type Want,
} from '../sdk/index.ts';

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
  widened(): void;
}

/** Keeps one publisher told of the wants that concern it. Equal wants travel once, and a turn's changes together. */
export class WantFeed implements Disposable {
  private readonly byText = new Map<string, Shared>();
  private readonly byWant = new Map<Want, Shared>();
  private readonly perTopic = new Map<string, number>();
  private readonly added = new Set<ProxyWant>();
  private removed: number[] = [];
  private lastKey = 0;
  private isDue = true;
  private readonly following: Disposable;

  constructor(
    demand: Demand,
    private readonly listener: ProxyListener,
    private readonly options: WantFeedOptions,
  ) {
    for (const want of demand.current()) this.add(want);
    this.following = demand.follow((want, change) => (change === 'added' ? this.add(want) : this.remove(want)));
    this.tell(true);
  }

  dispose(): void {
    this.following.dispose();
    this.isDue = false;
  }

  private add(want: Want): void {
    if (!this.options.concerns(want)) return;
    const { topic, subscription } = want;
    const condition = portableCondition(want.condition);
    const unless = subscription !== undefined && this.options.isMovable(subscription) ? subscription : undefined;
    const textOf = (when?: string): string => JSON.stringify([topic, when, unless]);
    let when = condition && printExpression(condition);
    if (!this.byText.has(textOf(when)) && (this.perTopic.get(topic) ?? 0) >= MAX_CONDITIONS_PER_TOPIC) {
      when = undefined;
      this.options.widened();
    }
    const text = textOf(when);
    const shared = this.byText.get(text) ?? { text, want: { key: ++this.lastKey, topic, when, unless }, count: 0 };
    this.byWant.set(want, shared);
    if (shared.count++) return;
    this.byText.set(text, shared);
    this.added.add(shared.want);
    this.changed(topic, 1);
  }

  private remove(want: Want): void {
    const shared = this.byWant.get(want);
    this.byWant.delete(want);
    if (!shared || --shared.count) return;
    this.byText.delete(shared.text);
    if (!this.added.delete(shared.want)) this.removed.push(shared.want.key);
    this.changed(want.topic, -1);
  }

  private changed(topic: string, by: number): void {
    const count = (this.perTopic.get(topic) ?? 0) + by;
    if (count) this.perTopic.set(topic, count);
    else this.perTopic.delete(topic);
    if (!this.isDue) queueMicrotask(() => this.isDue && this.tell(false));
    this.isDue = true;
  }

  private tell(reset: boolean): void {
    this.listener.wanted({ reset, added: [...this.added], removed: this.removed });
    this.added.clear();
    this.removed = [];
    this.isDue = false;
  }
}
