import {
  Signal,
  defineService,
  z,
  type Disposable,
  type Match,
  type Notification,
  type Outlet,
  type Show,
  type TocsinEvent,
} from '../../../sdk/internal.ts';

const Settings = z.strictObject({
  keep: z.int().min(1).default(1000).describe('How many matches of each subscription a listener can catch up on'),
  keepBytes: z
    .int()
    .min(1)
    .default(4 * 2 ** 20)
    .describe('The size of those matches'),
});

/** Hands each match to whoever listens now, and keeps the newest for a listener that was briefly away. */
class PushOutlet implements Outlet {
  private readonly kept: TocsinEvent[] = [];
  private readonly matches = new Signal<TocsinEvent>();
  private bytes = 0;

  constructor(private readonly settings: z.infer<typeof Settings>) {}

  notify(notification: Notification): void {
    const { event } = notification;
    notification.whenSafe(() => {
      this.kept.push(event);
      this.trim(event.body.length);
      this.matches.emit(event);
    });
  }

  restore(events: readonly TocsinEvent[]): void {
    this.kept.unshift(...events);
    this.trim(events.reduce((sum, { body }) => sum + body.length, 0));
  }

  recent(limit: number, show: Show): Match[] {
    return this.kept.flatMap((event) => show(event) ?? []).slice(-limit);
  }

  listen(listener: (match: Match) => void, after: string | undefined, show: Show): Disposable {
    const tell = (event: TocsinEvent): void => {
      const match = show(event);
      if (match) listener(match);
    };
    // An id that is no longer here is older than all that are, so all of them were missed.
    if (after !== undefined) this.kept.slice(this.kept.findIndex(({ id }) => id === after) + 1).forEach(tell);
    return this.matches.listen(tell);
  }

  dispose(): void {
    this.kept.length = 0;
  }

  private trim(added: number): void {
    const { kept, settings } = this;
    this.bytes += added;
    while (kept.length > settings.keep || (kept.length > 1 && this.bytes > settings.keepBytes))
      this.bytes -= kept.shift()!.body.length;
  }
}

export const pushNotifier = defineService({
  manifest: {
    kind: 'notifier',
    name: 'push',
    version: '1.0.0',
    summary: 'Streams matches to whoever is listening',
    runtimes: ['node', 'browser'],
    inShards: true,
    settings: Settings,
    mode: { durable: false, seesAll: true },
  },
  start: ({ settings }) => ({ open: () => new PushOutlet(settings) }),
});
