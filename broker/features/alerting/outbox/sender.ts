import { channelOf, noteAttempt, type Delivery } from './delivery.ts';
import type { LaneWork } from './lane.ts';
import { outgoingOf } from './messages.ts';
import type { OutboxParts } from './parts.ts';
import type { Attempted, Pace, Post } from './post.ts';
import type { Receipts } from './receipts.ts';
import { Relay, type NotTried } from './relay.ts';
import { REMOVED_RECIPIENT, afterFailure, drop } from './route.ts';
import { Sequencer } from './sequencer.ts';
import type * as Stages from './stages.ts';

/** Works through the channels' lanes, at each one's rate: passes a notification through its stages, and has it sent. */
export class Sender {
  readonly sequencer: Sequencer;
  private readonly relay: Relay | undefined;
  private stages: typeof Stages | undefined;

  constructor(
    private readonly parts: OutboxParts,
    private readonly post: Post,
    private readonly receipts: Receipts,
  ) {
    this.sequencer = new Sequencer(parts.nextPosition());
    this.relay = parts.askSteward && new Relay(parts, post);
  }

  workFor(lane: string): Omit<LaneWork<Delivery>, 'read'> {
    const { parts, post, relay } = this;
    const channel = channelOf(lane);
    const paceNow = (): Pace => (relay ?? post).paceOf(channel);
    return {
      handle: async (delivery) => {
        const { tries } = delivery.note;
        await post.hosts.during(lane, () => this.handle(delivery));
        if (delivery.note.tries === tries) (relay ?? post.throttle).giveBack(channel);
      },
      turn: () => (relay ? 0 : post.throttle.turn(channel, paceNow().rate, parts.now())),
      hasRoom: (retry, { note }) =>
        post.hosts.hasRoom(lane, paceNow().concurrency, retry, note.urgent) &&
        (relay?.takeTurn({ channel, isUrgent: note.urgent === true }, retry) ?? true),
      pace() {
        const { concurrency, rate = Infinity } = paceNow();
        // No more are read than go out in a second, so that something urgent is soon at the head.
        const page = Math.ceil(Math.min(1000, Math.max(4, Math.min(16 * concurrency, rate))));
        // A crash repeats the sends whose answers were not on disk, so only a few may be in that state.
        return { page, concurrency, unsaved: 4 * concurrency };
      },
    };
  }

  private async handle(delivery: Delivery): Promise<void> {
    const { parts, post, sequencer } = this;
    const { passSendStages } = (this.stages ??= await import('./stages.ts'));
    const business = parts.businesses.find(delivery.business);
    if (!business) return void drop(parts, delivery, REMOVED_RECIPIENT);
    const subscription = delivery.subscription ?? '';
    const items = await parts.items.of(delivery, parts.silencer.readsMatches(business, subscription));
    await sequencer.inTurn(delivery, items, parts.now(), async () => {
      const clears = items.filter(({ match, tellsEnd }) => match.cleared && tellsEnd);
      const heard = await Promise.all(clears.map(({ match }) => parts.told.has(delivery, match)));
      await parts.silencer.learn([subscription]);
      const owed = new Set(clears.filter((_, at) => heard[at]));
      const person = delivery.note.stored && business.recipients.find(delivery.recipient);
      const turn = { parts, throttle: post.throttle, sequencer, business, person, delivery, items, owed };
      if (!passSendStages(turn)) return true;
      const followed = turn.items.filter(({ tellsEnd }) => tellsEnd && delivery.note.offer === undefined);
      for (const { match } of followed) if (!match.cleared) parts.told.add(delivery, match, parts.now());
      const attempted = await (this.relay ?? post).attempt(await outgoingOf(parts, delivery, turn.items));
      if (attempted?.outcome) this.note(delivery, attempted);
      else if (attempted) this.putBack(delivery, attempted);
      if (attempted?.outcome === 'sent')
        for (const { match } of followed) if (match.cleared) parts.told.delete(delivery, match);
      return attempted?.outcome !== undefined;
    });
  }

  private note(delivery: Delivery, attempted: Attempted): void {
    const { parts } = this;
    const { note, lane, position } = delivery;
    const { channel } = note.route[0]!;
    note.tries = (note.tries ?? 0) + 1;
    noteAttempt(note, parts.now(), attempted.outcome, attempted.answer);
    if (this.post.throttle.answered(lane!, attempted.outcome === 'failed', parts.now()))
      parts.deliveries.hurry(channel);
    if (attempted.outcome === 'sent') {
      parts.deliveries.update(delivery, 'sent', undefined, attempted.reference);
      if (attempted.reference !== undefined) this.receipts.expect(channel, attempted.reference, position);
    } else {
      note.firstTry ??= parts.now();
      afterFailure(parts, delivery, { retry: attempted.outcome === 'failed', after: attempted.after });
    }
  }

  /** It keeps its place, and the stages deal with a pause. */
  private putBack(delivery: Delivery, { lane = delivery.lane!, notBefore }: NotTried): void {
    if (notBefore) this.post.throttle.pause(delivery.note.route[0]!, notBefore);
    this.parts.deliveries.update(delivery, delivery.state, delivery.due, undefined, lane);
  }
}
