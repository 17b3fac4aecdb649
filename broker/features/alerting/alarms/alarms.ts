import { randomInt } from 'node:crypto';
import { FROM_ANY_TOPIC, Signal, joinProvenance } from '../../../../sdk/internal.ts';
import type { Match, Provenance, Severity, Storage } from '../../../../sdk/internal.ts';
import { Collection } from '../../../kernel/store/collection.ts';
import type { AlarmChange, AlarmLog } from './alarm-log.ts';
import { OWN, briefOf, idOf, isActive, nameOf, plainTitle, rankOf, type Alarm } from './alarm.ts';
import { withTier, type Tier } from './tiers.ts';

/** The broker's own alarms have this much room beyond the limit, so that it can say that the limit is reached. */
const OWN_ROOM = 1000;
const FULL = 'alarms';

export interface Raising {
  subscription: string;
  key: string | null;
  severity: Severity;
  ends: boolean;
  provenance: Provenance;
  title?: string | undefined;
  match?: Match | undefined;
  tier?: Tier;
}

export type Trouble = [key: string, title: string, severity: Severity, ends: boolean];

export interface Change {
  alarm: Alarm;
  /** `updated` is a new title or severity. */
  what: AlarmChange | 'updated';
  /** It is no longer listed. */
  isGone: boolean;
}

/** What is wrong now. All of it is in memory, so that whoever is about to send can ask without waiting. */
export class Alarms {
  readonly changed = new Signal<Change>();
  private readonly stored: Collection<Alarm>;
  /** By subscription, once another shard has asked: the ids of the alarms that have changed since a version, a version each. */
  private readonly versions = new Map<string, { since: number; ids: string[] }>();
  private readonly byName = new Map<string, Alarm>();
  private readonly bySubscription = new Map<string, Map<string, Alarm>>();
  private readonly shelved = new Set<string>();
  /** Those that wait only for an acknowledgement, oldest first. */
  private readonly over = new Set<string>();

  constructor(
    readonly log: AlarmLog,
    private readonly now: () => number,
    /** When what is being told of was detected. */
    private readonly detectedAt: () => number,
    private readonly nextPosition: () => number,
    private readonly max: number,
    storage: Storage,
    /** Present in a shard. A trouble is one alarm for the whole cluster, which the steward keeps. */
    private readonly passOn: ((trouble: Trouble) => void) | undefined,
  ) {
    this.stored = new Collection<Alarm>(storage, {
      ...{ name: 'alarms', noun: 'alarm', max: Infinity },
      index: (id, alarm, old) => this.index(id, alarm, old),
    });
  }

  /** Those that have any. */
  get subscriptions(): string[] {
    return [...this.bySubscription.keys()];
  }

  async load(): Promise<void> {
    await this.stored.load();
  }

  /** Without `ids` that version is not known, and any alarm may have changed. */
  changesSince(subscription: string, version = -1): { version: number; ids?: string[] | undefined } {
    if (!this.bySubscription.has(subscription)) return { version: -1 };
    if (!this.versions.has(subscription)) this.versions.set(subscription, { since: randomInt(2 ** 47), ids: [] });
    const { since, ids } = this.versions.get(subscription)!;
    const isKnown = version >= since && version <= since + ids.length;
    return { version: since + ids.length, ids: isKnown ? [...new Set(ids.slice(version - since))] : undefined };
  }

  all(): IterableIterator<Alarm> {
    return this.stored.values();
  }

  withId(id: string): Alarm | undefined {
    return this.stored.find(id);
  }

  find(subscription: string, key: string | null): Alarm | undefined {
    return this.byName.get(nameOf(subscription, key));
  }

  of(subscription: string): Alarm[] {
    return [...(this.bySubscription.get(subscription)?.values() ?? [])];
  }

  /** Undefined if there is no room for it. */
  raise({ subscription, key, title, match, tier, ...raising }: Raising): Alarm | undefined {
    const old = this.find(subscription, key);
    const now = this.now();
    const last = { matchedAt: now, match: match ? briefOf(match) : old?.match };
    if (isActive(old)) {
      const isAsBad = rankOf(raising.severity) <= rankOf(old.severity);
      const alarm = {
        ...{ ...old, ...last, count: old.count + 1, provenance: joinProvenance(old.provenance, raising.provenance) },
        ...(isAsBad && { severity: raising.severity, title: title ?? old.title }),
        // What has become worse than when it was answered needs an answer again.
        isAcknowledged: old.isAcknowledged && rankOf(raising.severity) >= rankOf(old.severity),
        tiers: withTier(old.tiers, tier),
      };
      this.update(alarm);
      return alarm;
    }
    if (!old && !this.makeRoom(subscription)) return undefined;
    const alarm = {
      ...{ ...raising, ...last, subscription, key, id: idOf(subscription, key), count: 1, since: this.detectedAt() },
      tiers: withTier([], tier),
      title: title ?? (match || !old ? plainTitle(subscription, key) : old.title),
      provenance: match || !old ? raising.provenance : joinProvenance(old.provenance, raising.provenance),
      isAcknowledged: false,
      // A shelf is for an alarm that chatters, so it outlasts each time.
      shelvedUntil: old?.shelvedUntil,
      episode: this.nextPosition(),
    };
    return this.change(alarm, 'raised', undefined, alarm.title);
  }

  update(alarm: Alarm): void {
    const old = this.stored.get(alarm.id);
    this.stored.put(alarm.id, alarm);
    if (alarm.title !== old.title || alarm.severity !== old.severity)
      this.changed.emit({ alarm, what: 'updated', isGone: false });
  }

  end(alarm: Alarm, reason?: string): Alarm {
    return isActive(alarm) ? this.change({ ...alarm, until: this.detectedAt() }, 'over', undefined, reason) : alarm;
  }

  acknowledge(alarm: Alarm, who: string, comment?: string): Alarm {
    if (alarm.isAcknowledged) return comment ? this.change(alarm, 'comment', who, comment) : alarm;
    const answered = this.change({ ...alarm, isAcknowledged: true }, 'acknowledged', who, comment);
    return alarm.ends ? answered : this.end(answered);
  }

  shelve(alarm: Alarm, until: number, who: string, comment?: string): Alarm {
    return this.change({ ...alarm, shelvedUntil: until }, 'shelved', who, comment);
  }

  unshelve(alarm: Alarm, who?: string, comment?: string): Alarm {
    return alarm.shelvedUntil === undefined
      ? alarm
      : this.change({ ...alarm, shelvedUntil: undefined }, 'returned', who, comment);
  }

  comment(alarm: Alarm, who: string, comment: string): Alarm {
    return this.change(alarm, 'comment', who, comment);
  }

  /** One of the broker's own troubles. Unless it `ends` by {@link resolve}, it stays until it is acknowledged. */
  trouble(...trouble: Trouble): void {
    if (this.passOn) return this.passOn(trouble);
    const [key, title, severity, ends] = trouble;
    const old = this.find(OWN, key);
    if (!isActive(old) || old.title !== title || !ends)
      this.raise({ subscription: OWN, key, title, severity, ends, provenance: FROM_ANY_TOPIC });
  }

  resolve(key: string): void {
    const alarm = this.find(OWN, key);
    if (alarm) this.end(alarm);
  }

  /** To be called once a second. */
  beat(): void {
    const now = this.now();
    for (const id of this.shelved) if (this.stored.get(id).shelvedUntil! <= now) this.unshelve(this.stored.get(id));
  }

  /** The wall clock was set, and each shelf keeps its length. */
  shift(step: number): void {
    for (const alarm of [...this.shelved].map((id) => this.stored.get(id)))
      this.stored.put(alarm.id, { ...alarm, shelvedUntil: alarm.shelvedUntil! + step });
  }

  private makeRoom(subscription: string): boolean {
    const { stored, max } = this;
    if (stored.size < max + (subscription === OWN ? OWN_ROOM : 0)) return true;
    const [oldest] = this.over;
    if (oldest !== undefined) {
      const alarm = stored.get(oldest);
      stored.delete(oldest);
      this.changed.emit({ alarm, what: 'updated', isGone: true });
    } else if (subscription !== OWN)
      this.trouble(FULL, `More than ${max} alarms are active, and the newest are not listed`, 'major', false);
    return oldest !== undefined;
  }

  private change(alarm: Alarm, what: AlarmChange, who?: string, note?: string): Alarm {
    const isGone = alarm.until !== undefined && alarm.isAcknowledged && alarm.shelvedUntil === undefined;
    if (isGone) this.stored.delete(alarm.id);
    else if (alarm !== this.stored.find(alarm.id)) this.stored.put(alarm.id, alarm);
    this.log.add(alarm, this.now(), what, who, note);
    this.changed.emit({ alarm, what, isGone });
    return alarm;
  }

  private index(id: string, alarm: Alarm | undefined, old: Alarm | undefined): void {
    const { subscription, key } = (alarm ?? old)!;
    const own = this.bySubscription.get(subscription) ?? new Map<string, Alarm>();
    if (alarm) {
      this.byName.set(nameOf(subscription, key), alarm);
      this.bySubscription.set(subscription, own.set(id, alarm));
    } else {
      this.byName.delete(nameOf(subscription, key));
      if (own.delete(id) && !own.size) this.bySubscription.delete(subscription);
    }
    // Past that, it is less work to tell of all.
    if ((this.versions.get(subscription)?.ids.push(id) ?? 0) > 2 * own.size) this.versions.delete(subscription);
    this.shelved[alarm?.shelvedUntil === undefined ? 'delete' : 'add'](id);
    this.over[alarm?.until === undefined ? 'delete' : 'add'](id);
  }
}
