/** Which address a notification tries next, and when. */
import { REMOVED } from '../../../kernel/store/erasure.ts';
import type { Business } from '../people/business.ts';
import { sameAddress, type Destination, type Person } from '../people/person.ts';
import { backOff, isHopeless } from './back-off.ts';
import { HEAD_START, noteAttempt, type Delivery, type DeliveryNote, type Step } from './delivery.ts';
import type { OutboxParts } from './parts.ts';

/** After so many failures, or a longer `Retry-After`, the next address gets its turn. */
const TRIES_BEFORE_FALLING_BACK = 3;
const LONGEST_WAIT_IN_TURN = 60_000;

export interface Failure {
  retry: boolean;
  after?: number | undefined;
}

export const hasFallBack = ({ route }: DeliveryNote): boolean =>
  route.some((step, index) => index > 0 && !step.refused);

/** A copy, since a step is changed as it is tried. */
export function stepTo({ channel, to, trusted, unchecked }: Destination, past?: Step): Step {
  return { channel, to, trusted, unchecked, tries: past?.tries, notBefore: past?.notBefore };
}

/** The route without what has been stopped or removed since it was made, or if that is all of it, with what has come in its place. */
export function currentRoute(business: Business, person: Person | undefined, { route, kind }: DeliveryNote): Step[] {
  if (!person && route.some(({ to }) => to === REMOVED)) return [];
  // The reply to STOP is the one thing that a stopped address still gets.
  if (!person) return kind === 'reply' ? route : route.filter((step) => !business.isStopped(step));
  const reachable = business.reachable(person);
  const kept = route.flatMap((step): Step | [] => {
    const address = step.refused ? undefined : reachable.find((each) => sameAddress(each, step));
    return address ? stepTo(address, step) : [];
  });
  if (kept.length) return kept;
  if (person.use === 'first') return reachable.map((address) => stepTo(address));
  const replaced = !person.addresses.some((each) => route[0] && sameAddress(each, route[0]));
  return replaced
    ? reachable
        .filter(({ channel }) => channel === (route[0]?.channel ?? channel))
        .slice(0, 1)
        .map((address) => stepTo(address))
    : [];
}

export const dueNow = ({ urgent }: DeliveryNote, now: number): number => (urgent ? now - HEAD_START : now);

/** Puts the first address last, and the next that has not refused first. */
export function fallBack({ counters }: OutboxParts, { route }: DeliveryNote): void {
  do route.push(route.shift()!);
  while (route[0]!.refused);
  counters.notifications_fallen_back.add();
}

/** Retries, falls back or gives up. Addresses take turns until one takes it, or each has refused it. */
export function afterFailure(parts: OutboxParts, delivery: Delivery, { retry, after = 0 }: Failure): void {
  const { note, position } = delivery;
  const now = parts.now();
  const step = note.route[0]!;
  const tries = note.tries ?? 1;
  step.tries = (step.tries ?? 0) + 1;
  if (!retry) step.refused = true;
  if (after) step.notBefore = now + after;
  const others = hasFallBack(note);
  if ((!retry && !others) || isHopeless(tries, note.firstTry ?? now, now)) {
    parts.counters.unsent.add();
    return parts.deliveries.update(delivery, 'dead');
  }
  if (others && (!retry || step.tries >= TRIES_BEFORE_FALLING_BACK || after > LONGEST_WAIT_IN_TURN))
    fallBack(parts, note);
  const next = note.route[0]!;
  const due = next.tries ? Math.max(now + backOff(next.tries, position), next.notBefore ?? 0) : dueNow(note, now);
  parts.deliveries.update(delivery, 'retrying', due);
}

export const REMOVED_RECIPIENT = 'The recipient has been removed.';

/** Puts into the log why a notification is not sent after all. */
export function drop({ deliveries, now }: OutboxParts, delivery: Delivery, reason: string): false {
  noteAttempt(delivery.note, now(), 'noted', reason);
  deliveries.update(delivery, 'dropped');
  return false;
}
