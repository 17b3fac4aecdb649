import type { Disposable } from '../../sdk/internal.ts';
import { SignIns, type SignIn } from '../kernel/interact/sign-ins.ts';
import type { Collections } from '../kernel/store/collection.ts';
import { askSteward } from './asking.ts';
import type { Member } from './member.ts';

const USED = 'sign-in used';

/** A cluster keeps the digests of its sign-ins in the store, so that they hold at every node and under every steward. */
export async function shareSignIns(
  member: Member,
  collections: Collections,
  isSteward: boolean,
): Promise<[SignIns, ...Disposable[]]> {
  const book = await collections.open<SignIn>({ name: 'sign-ins', noun: 'sign-in', max: Infinity, onEveryNode: true });
  const now = (): number => Date.now();
  if (isSteward) {
    const touch = (key: string): null => (book.find(key) && book.put(key, { ...book.get(key), used: now() }), null);
    return [new SignIns(book, now), member.switchboard.answer(USED, touch)];
  }
  const tell = (key: string, signIn: SignIn): void => {
    book.follow(key, signIn);
    askSteward(member, USED, key).catch(() => undefined);
  };
  const follow = book.follow.bind(book);
  const [entries, find] = [book.entries.bind(book), book.find.bind(book)];
  return [new SignIns({ entries, find, follow, put: tell, delete: (key) => follow(key, undefined) }, now)];
}
