import { keysOf } from '../../engine/detection/views.ts';
import {
  checkSubscription,
  messageOf,
  topicMatches,
  type Assembly,
  type Disposable,
  type Finding,
  type Subscription,
  type TocsinEvent,
} from '../../sdk/internal.ts';
import { topicsReadBy } from '../../engine/detection/graph.ts';
import type { Key } from '../../engine/detection/keys.ts';
import { readNote } from '../../engine/detection/match-note.ts';
import { refuse } from '../../engine/detection/refuse.ts';
import {
  headRecord,
  keyRecord,
  reviveSnapshot,
  type HeadRecord,
  type KeyRecord,
} from '../../engine/detection/snapshot-records.ts';
import type { Snapshot } from '../../engine/detection/snapshot.ts';
import { LocalRun } from '../local-run.ts';
import type { Parts } from '../parts.ts';
import type { StateStore } from './state-store.ts';

interface Placed {
  readonly local: LocalRun;
  xml: string;
  topics: string[];
  /** Its state has changed since the last commit. */
  isTouched: boolean;
}

const keyName = (id: string, key: Key): string => `key/${id}/${JSON.stringify(key)}`;

/** The subscriptions that run at this publisher. They go on while it is offline, and their state is stored with its send queue. */
export class Detectors implements Disposable {
  private readonly placed = new Map<string, Placed>();
  private timer: Disposable | undefined;
  private wakeAt = Infinity;
  private time = -Infinity;

  constructor(
    private readonly parts: Parts,
    private readonly stateStore: StateStore,
    private readonly listener: { found(finding: Finding): void; woke(): void },
  ) {
    stateStore.collecting.listen(() => this.placed.forEach((placed, id) => this.save(id, placed)));
  }

  get ids(): string[] {
    return [...this.placed.keys()];
  }

  /** The client's clock, but never backwards. */
  now(): number {
    return (this.time = Math.max(this.time, this.parts.clock.now()));
  }

  reading(topic: string): string[] {
    return this.ids.filter((id) => this.placed.get(id)!.topics.some((filter) => topicMatches(filter, topic)));
  }

  accept(event: TocsinEvent, ids: readonly string[]): void {
    for (const placed of ids.flatMap((id) => this.placed.get(id) ?? [])) {
      placed.isTouched = true;
      placed.local.engine.accept(event);
    }
    this.arm();
  }

  /** One that cannot run here is left to the broker, which then gets its events. */
  follow({ subscriptions }: Assembly): void {
    for (const id of this.ids) if (!subscriptions.some((each) => each.id === id)) this.remove(id);
    for (const { id, xml } of subscriptions) {
      try {
        this.place(id, xml);
      } catch (error) {
        this.giveUp(id, error);
      }
    }
    this.arm();
  }

  dispose(): void {
    this.timer?.dispose();
    for (const { local } of this.placed.values()) local.dispose();
  }

  private place(id: string, xml: string): void {
    const placed = this.placed.get(id) ?? { local: this.createRun(id), xml, topics: [], isTouched: true };
    this.placed.set(id, placed);
    const { local } = placed;
    const subscription = (placed.xml === xml && local.run?.subscription) || this.read(id, xml);
    local.engine.advance(this.now());
    const stored = local.run ? undefined : this.load(id);
    this.erase(id, placed);
    local.follow(subscription, stored);
    const { detection } = local.run!;
    if (this.stateStore.isKept) detection.holdings.track(false);
    Object.assign(placed, { xml, topics: topicsReadBy(subscription), isTouched: true });
  }

  private read(id: string, xml: string): Subscription {
    const { subscription, problems } = checkSubscription(xml, this.parts.assembler.services.vocabulary, { id });
    return subscription ?? refuse(problems);
  }

  private createRun(id: string): LocalRun {
    const { listener } = this;
    return new LocalRun(this.parts.assembler, 'publisher', {
      matched({ run, notify, event, match: { id: _id, topic: _topic, subscription, ...match } }) {
        const { places } = readNote(event)!;
        listener.found({ subscription, notify: run.subscription.notify.indexOf(notify), match, places });
      },
      cleared: (key) => listener.found({ subscription: id, cleared: key }),
      failed: (error) => this.giveUp(id, error),
    });
  }

  private giveUp(id: string, error: unknown): void {
    this.remove(id);
    this.parts.assembler.fault(`The subscription ${id} does not run here: ${messageOf(error)}`);
  }

  private remove(id: string): void {
    const placed = this.placed.get(id);
    if (!placed) return;
    this.erase(id, placed);
    placed.local.dispose();
    this.placed.delete(id);
  }

  private load(id: string): Snapshot | undefined {
    const [head] = this.stateStore.take<HeadRecord>(`head/${id}/`);
    const keys = this.stateStore.take<KeyRecord>(`key/${id}/`);
    for (const { key } of keys) this.stateStore.delete(keyName(id, key));
    return head && reviveSnapshot(head, keys, this.parts.assembler.origin);
  }

  private save(id: string, placed: Placed): void {
    const { run } = placed.local;
    if (!placed.isTouched || !run) return;
    placed.isTouched = false;
    this.stateStore.put(`head/${id}/`, headRecord(run));
    for (const key of run.detection.holdings.takeChanged()) {
      const record = keyRecord(run, key);
      if (record) this.stateStore.put(keyName(id, key), record);
      else this.stateStore.delete(keyName(id, key));
    }
  }

  private erase(id: string, { local: { run } }: Placed): void {
    this.stateStore.delete(`head/${id}/`);
    const changed = run?.detection.holdings.changed;
    for (const key of changed ? [...changed, ...keysOf(run.detection)] : []) this.stateStore.delete(keyName(id, key));
  }

  private arm(): void {
    let next = Infinity;
    for (const { local } of this.placed.values()) next = Math.min(next, local.engine.nextWake);
    if (next >= this.wakeAt) return;
    this.timer?.dispose();
    this.wakeAt = next;
    this.timer = this.parts.clock.after(next - this.now(), () => {
      this.wakeAt = Infinity;
      for (const placed of this.placed.values()) {
        placed.isTouched ||= placed.local.engine.nextWake <= this.now();
        placed.local.engine.advance(this.now());
      }
      this.arm();
      this.listener.woke();
    });
  }
}
