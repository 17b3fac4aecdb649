import type { Disposable } from '../../sdk/internal.ts';
import { SignIns, type SignIn } from '../kernel/interact/sign-ins.ts';
import type { ClusterNode } from '../kernel/services/cluster-node.ts';
import type { Collections } from '../kernel/store/collection.ts';

const USED = 'sign-in used';

/** A cluster keeps the digests of its sign-ins in the store, so that they hold at every node and under every steward. */
export async function shareSignIns(cluster: ClusterNode, collections: Collections): Promise<[SignIns, Disposable]> {
  const book = await collections.open<SignIn>({ name: 'sign-ins', noun: 'sign-in', max: Infinity });
  const now = (): number => Date.now();
  const touch = (key: string): null => (book.find(key) && book.put(key, { ...book.get(key), used: now() }), null);
  const put = (key: string, signIn: SignIn): void => {
    book.put(key, signIn);
    if (!cluster.isSteward) cluster.askSteward(USED, key).catch(() => undefined);
  };
  const [entries, find, follow] = [book.entries.bind(book), book.find.bind(book), book.follow.bind(book)];
  return [
    new SignIns({ entries, find, follow, put, delete: (key) => book.delete(key) }, now),
    cluster.answer(USED, touch),
  ];
}
