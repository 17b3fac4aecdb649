import { messageOf, type TocsinEvent } from '../../sdk/internal.ts';
import type { Kernel } from '../kernel/kernel.ts';
import { isAdvertisement } from '../kernel/publish/event-types.ts';
import { isAlarmValue } from '../kernel/publish/retained.ts';
import { congestionOf, type Follower } from './follower.ts';
import type { Entry } from './nats/stream.ts';
import type { Unpacked } from './packing.ts';
import type { NodePipeline } from './pipeline.ts';
import type { Place } from './records.ts';
import type { Wants } from './shipping/wants.ts';
import { notificationOf } from './stream-pipeline.ts';
import type { Choice } from './unpacker.ts';

type Parts = Pick<Kernel, 'extensions' | 'log' | 'notify' | 'retained' | 'store' | 'subscriptions' | 'types'>;

/** What the steward stores of the stream: retained values, advertisements, and what links and other durable receivers want. */
export class Stewardship implements Follower {
  readonly choose: Choice;
  readonly congestion: Follower['congestion'];

  /** @param place Where the last steward had got to. */
  constructor(
    private readonly kernel: Parts,
    private readonly pipeline: NodePipeline,
    private readonly wants: Wants,
    public place: Place,
  ) {
    this.choose = pipeline.choose;
    this.congestion = congestionOf(kernel.store);
  }

  take(_entry: Entry, place: Place, { events, letters }: Unpacked): void {
    const { retained, subscriptions, notify, extensions } = this.kernel;
    const isWanted = this.pipeline.receivers.targets.size > 0;
    this.place = place;
    for (const event of events) {
      if (!event || event.expires <= event.arrival) continue;
      if (event.retained && !isAlarmValue(event.topic)) retained.save(event.topic);
      if (isAdvertisement(event.topic)) this.obey(event);
      else if (isWanted) this.pipeline.hand(event, true);
    }
    letters.forEach((each) => {
      const { letter, event } = each!;
      if (letter.to === 'steward' && 'purpose' in letter)
        for (const { answers } of extensions) answers?.[letter.purpose]?.(letter.note as never);
      if (!('notify' in letter) || !this.wants.has('#')) return;
      const notification = notificationOf(subscriptions, letter, event);
      if (notification) notify.notify(notification, 'keep');
    });
  }

  private obey(event: TocsinEvent): void {
    try {
      this.kernel.types.obey(event, () => undefined);
    } catch (error) {
      this.kernel.log.warn(`An advertisement of ${event.source} was refused: ${messageOf(error)}`);
    }
  }
}
