import { formatTime } from '../../../sdk/internal.ts';
import type { Kernel } from '../../kernel/kernel.ts';
import type { StoredSubscription } from '../../kernel/subscribe/keeper.ts';
import type { SubscriptionVersion } from './api/index.ts';

/** Beside the one that is in force. */
const MAX_EARLIER = 50;

const logOf = (id: string): string => `versions/${id}`;

const versionOf = ({ revision, saved, owner, xml }: StoredSubscription): SubscriptionVersion => ({
  revision,
  saved: formatTime(saved),
  owner,
  xml,
});

/** The texts that subscriptions had before. Each is written in the same transaction as the one that replaces it. */
export class Versions {
  constructor(private readonly kernel: Pick<Kernel, 'store' | 'subscriptions'>) {
    const { store, subscriptions } = kernel;
    subscriptions.superseded.listen((stored) => {
      store.append(logOf(stored.id), { position: stored.revision, note: versionOf(stored) });
      // If this fails, the next save prunes.
      this.prune(stored.id).catch(() => undefined);
    });
    subscriptions.changed.listen((id) => subscriptions.find(id) ?? store.truncate(logOf(id)));
  }

  /** Newest first. */
  async list(stored: StoredSubscription): Promise<SubscriptionVersion[]> {
    return [versionOf(stored), ...(await this.earlier(stored.id, MAX_EARLIER, stored.revision))];
  }

  private async earlier(id: string, maxCount: number, before?: number): Promise<SubscriptionVersion[]> {
    const entries = await this.kernel.store.read(logOf(id), {
      before,
      newestFirst: true,
      maxCount,
      maxBytes: Infinity,
    });
    return entries.map(({ note }) => note as SubscriptionVersion);
  }

  private async prune(id: string): Promise<void> {
    const excess = (await this.earlier(id, MAX_EARLIER + 1))[MAX_EARLIER];
    if (excess) this.kernel.store.truncate(logOf(id), excess.revision);
  }
}
