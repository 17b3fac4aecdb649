import {
  ForbiddenError,
  joinProvenance,
  type Output,
  type Precondition,
  type Provenance,
} from '../../../../sdk/internal.ts';
import type { Rights } from '../../../kernel/interact/rights.ts';
import type { Kernel } from '../../../kernel/kernel.ts';
import type { Collection } from '../../../kernel/store/collection.ts';
import { provenanceOfEntry } from '../../../kernel/subscribe/manager.ts';

/** Tests hold real events, which an edit of the subscription's topics must not open to others. */
type Stored = { text: string; provenance: Provenance };

/** Each subscription's tests, as one text. They go when it does. */
export class StoredTests {
  private constructor(
    private readonly all: Collection<Stored>,
    private readonly subscriptions: Kernel['subscriptions'],
  ) {}

  static async open({
    collections,
    subscriptions,
  }: Pick<Kernel, 'collections' | 'subscriptions'>): Promise<StoredTests> {
    const all = await collections.open<Stored>({ name: 'tests', noun: 'tests of', max: Infinity });
    subscriptions.changed.listen((id) => subscriptions.find(id) ?? all.delete(id));
    return new StoredTests(all, subscriptions);
  }

  get(id: string, rights: Rights): Output<'tests.get'> {
    const stored = this.all.find(id);
    if (!stored) return { text: '', revision: null };
    if (!rights.covers(stored.provenance))
      throw new ForbiddenError('Its tests were written for topics that you may not read. Ask someone who may.');
    return { text: stored.text, revision: this.all.revisionOf(id) };
  }

  put(id: string, text: string, ifRevision: Precondition | undefined, rights: Rights): Output<'tests.get'> {
    this.get(id, rights);
    this.all.refuseIfStale(id, ifRevision);
    const now = provenanceOfEntry(this.subscriptions.get(id));
    if (text.trim()) this.all.put(id, { text, provenance: joinProvenance(this.all.find(id)?.provenance ?? now, now) });
    else this.all.delete(id);
    return this.get(id, rights);
  }
}
