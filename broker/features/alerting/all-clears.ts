import { formatTime, type Match, type Notify, type Send } from '../../../sdk/internal.ts';
import { nameOf, type Alarm } from './alarms/alarm.ts';
import { matchOf } from './alarms/silencer.ts';
import { isSameName, withBusiness } from './alarms/tiers.ts';
import type { Alerting } from './outbox/alerting.ts';

/**
 * Sees that all who are to hear of an alarm's end do so once. The engine's match of the end is the better one to send, since it
 * has the event that brought it. But the engine makes none for what a limit held back, for what an edit has changed, or
 * for an end that is not the pattern's. So what its matches have not covered by the end of the turn is sent from the alarm.
 */
export class AllClears {
  /** By the alarm's name. */
  private readonly ending = new Map<string, { alarm: Alarm; covered: Send[] }>();

  constructor(private readonly alerting: Pick<Alerting, 'now' | 'outbox' | 'store'>) {}

  /** @param covered The sends of matches that are known to come in a later turn. */
  expect(alarm: Alarm, covered: Send[]): void {
    this.flush(nameOf(alarm.subscription, alarm.key));
    this.ending.set(nameOf(alarm.subscription, alarm.key), { alarm, covered });
    this.alerting.store.beforeCommit(this.flushAll);
  }

  /** False for the match of a `<notify>` that had no part in the alarm, and so has nobody to tell. */
  admit({ subscription, key }: Match, { sends }: Notify, place: number, business: string): boolean {
    const ending = this.ending.get(nameOf(subscription, key));
    if (ending?.alarm.match && !ending.alarm.tiers.some((tier) => tier.place === place)) return false;
    ending?.covered.push(...withBusiness(sends, business));
    return true;
  }

  /** Before the alarm is raised anew, so that the inbox has them in their order. */
  flush(name: string): void {
    const ending = this.ending.get(name);
    this.ending.delete(name);
    if (ending) this.send(ending.alarm, undefined, ending.covered);
  }

  /** With a `reason` it must not read as a recovery. */
  send(alarm: Alarm, reason: string | undefined, covered: Send[] = []): void {
    const { outbox, now } = this.alerting;
    for (const [index, { endSends, isTold, topic, fields, title, shares }] of alarm.tiers.entries()) {
      const sends = endSends.filter((send) => !covered.some((each) => isSameName(each, send)));
      if (!sends.length) continue;
      const id = `${alarm.id}-${alarm.episode}-over${index || ''}`;
      const match = { ...matchOf(alarm), id, topic, fields, time: formatTime(now()), cleared: true as const };
      const sending = { sends, topic, title, shares, reason, cleared: true, toldOnly: !isTold };
      outbox.fanOut.accept(
        match,
        { ...sending, besides: covered.filter(({ after }) => !after) },
        alarm.provenance,
        'ends',
      );
      if (isTold) covered = [...covered, ...sends];
    }
  }

  private readonly flushAll = (): void => {
    for (const name of this.ending.keys()) this.flush(name);
  };
}
