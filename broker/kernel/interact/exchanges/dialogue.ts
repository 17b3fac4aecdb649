import {
  ConflictError,
  InputError,
  NotFoundError,
  UnavailableError,
  closest,
  listWords,
  quote,
  toProblemDetails,
  type Counter,
  type Dialogue,
  type Disposable,
  type MessageFields,
  type Party,
  type Session,
  type TocsinError,
} from '../../../../sdk/internal.ts';
import { OpenConversation, type Identity, type Shared } from './conversation.ts';
import { checkFields } from './fields.ts';
import type { Exchanges, Registered } from './registry.ts';

const MAX_ID_LENGTH = 256;

const isId = (id: unknown): boolean =>
  typeof id === 'string' ? id.length <= MAX_ID_LENGTH : Number.isFinite(id) || typeof id === 'bigint';

const expecting = (expected: string[]): string =>
  expected.length ? `Expected ${listWords(expected)}.` : 'No more of its messages can come on this connection.';

/** Tracks where each exchange stands on one connection, and routes or refuses each message. */
export class OpenDialogue implements Dialogue, Shared {
  identity: Identity | undefined;
  isWaiting = false;
  private isOpen = true;
  private readonly conversations = new Map<Registered, OpenConversation>();
  private readonly following: Disposable;

  constructor(
    readonly party: Party,
    private readonly exchanges: Exchanges,
    private readonly refusals: Counter,
    private readonly closed: () => void,
  ) {
    this.following = exchanges.withdrawn.listen((registered) => {
      this.conversations.get(registered)?.end();
      this.conversations.delete(registered);
    });
  }

  get session(): Session | undefined {
    return this.identity?.session;
  }

  signIn(identity: Identity): void {
    const { party } = this;
    if (this.identity) {
      identity.session.dispose();
      throw new ConflictError('This connection has signed in already. Open another.');
    }
    this.identity = identity;
    const { protocol, address } = party;
    identity.session.connect({ protocol, address, disconnect: (reason) => party.disconnect(reason) });
  }

  receive({ type, id: given, ...fields }: MessageFields): Promise<void> | undefined {
    if (!this.isOpen) return undefined;
    const id = given ?? undefined;
    if (id !== undefined && !isId(id)) {
      const advice = `An id is a number, or text of up to ${MAX_ID_LENGTH} characters. Give one of those.`;
      return void this.refuse(undefined, new InputError(advice));
    }
    const registered = typeof type === 'string' ? this.exchanges.claiming(type) : undefined;
    const spec = registered?.messages.get(type as string);
    if (!registered || spec?.direction !== 'in') return void this.refuseUnknown(id, type);

    const conversation = this.conversationOf(registered);
    const first = this.awaitedBy(registered);
    const next = first === undefined ? conversation.position.after(spec.name) : undefined;
    if (!next) return void this.refuseOutOfSequence(id, spec.name, registered, first);
    const checked = checkFields(spec, fields);
    if (typeof checked === 'string') return void this.refuse(id, new InputError(checked));

    // One that leaves the position as it is, such as each of many events, need not hold up those behind it.
    const moves = next !== conversation.position;
    const done = (answer: MessageFields | undefined): void => {
      if (answer || id !== undefined) this.answer({ type: 'ok', id, ...answer });
      if (moves) conversation.moveTo(next);
    };
    const handling = conversation.handle(spec, checked, done, (error) => this.refuse(id, error));
    if (!handling || !moves) return handling;
    this.isWaiting = true;
    return handling.then(() => void (this.isWaiting = false));
  }

  dispose(): void {
    if (!this.isOpen) return;
    this.isOpen = false;
    this.following.dispose();
    for (const conversation of this.conversations.values()) conversation.end();
    this.session?.dispose();
    this.closed();
  }

  private conversationOf(registered: Registered): OpenConversation {
    let conversation = this.conversations.get(registered);
    if (!conversation) this.conversations.set(registered, (conversation = new OpenConversation(registered, this)));
    return conversation;
  }

  /** The name of the earliest exchange that must be completed before this one, and is not. */
  private awaitedBy({ after }: Registered): string | undefined {
    const earlier = after === undefined ? undefined : this.exchanges.named(after);
    if (!earlier) return after;
    return this.awaitedBy(earlier) ?? (this.conversationOf(earlier).isComplete ? undefined : after);
  }

  private refuseUnknown(id: unknown, type: unknown): void {
    const { current } = this.exchanges;
    const expected = current.flatMap((each) =>
      this.awaitedBy(each) ? [] : this.conversationOf(each).position.expected,
    );
    if (typeof type !== 'string')
      return this.refuse(id, new InputError(`The message has no type. ${expecting(expected)}`), expected);
    const incoming = current.flatMap(({ messages }) =>
      [...messages.values()].filter((each) => each.direction === 'in'),
    );
    const likely = closest(
      type,
      incoming.map(({ name }) => name),
    );
    const advice = `${likely ? `Did you mean ${likely}? ` : ''}${expecting(expected)}`;
    this.refuse(id, new NotFoundError(`No exchange takes a message ${quote(type)}. ${advice}`), expected);
  }

  private refuseOutOfSequence(id: unknown, type: string, registered: Registered, first: string | undefined): void {
    const due = first === undefined ? registered : this.exchanges.named(first);
    if (!due)
      return this.refuse(
        id,
        new UnavailableError(`${type} comes after the exchange ${first}, which is not on offer now.`),
      );
    const { expected } = this.conversationOf(due).position;
    const cause =
      first === undefined ? ` in the exchange ${due.name}` : `: the exchange ${first} must be completed first`;
    this.refuse(id, new ConflictError(`${type} is out of sequence${cause}. ${expecting(expected)}`), expected);
  }

  private refuse(id: unknown, error: TocsinError, expected?: string[]): void {
    if (this.isOpen) this.refusals.add();
    this.answer({ type: 'error', id, ...toProblemDetails(error), expected });
  }

  private answer(message: MessageFields): void {
    if (this.isOpen) this.party.answer(message);
  }
}
