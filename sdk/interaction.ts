import type { Principal } from './api/index.ts';
import type { Disposable } from '../engine/contracts/disposable.ts';
import type { Session } from './session.ts';

/** A message's fields. On its way to or from a client it also has its `type`, and perhaps the `id` of a request. */
export type MessageFields = Record<string, unknown>;

export interface ExchangeInfo {
  name: string;
  /** The id of the service that registered it. */
  service: string;
  /** Its XML. */
  description: string;
}

/** One exchange on one connection. It ends when either of the two goes, or the exchange is replaced. */
export interface Conversation<State = unknown> {
  /** The short name of the protocol that carries it, and the client's IP address. */
  readonly protocol: string;
  readonly address: string;
  /** The account that the client's certificate names. */
  readonly certifiedName?: string | undefined;
  readonly isOpen: boolean;
  readonly state: State;
  /** These two throw an `UnauthorizedError` until the connection has signed in. */
  readonly session: Session;
  readonly principal: Principal;
  /** Gives the connection its session, which is listed among the clients and disposed with the connection. */
  signIn(principal: Principal, session: Session): void;
  /** Sends one of the exchange's outgoing messages, unasked. It never throws, and a slow client may lose it. */
  send(message: string, fields?: MessageFields): void;
  /** Has it disposed when the conversation ends. Disposing the result does that earlier. */
  own(resource: Disposable): Disposable;
}

/**
 * Gets fields that fit the description, and gives those of the message's answer. It throws a `TocsinError` to refuse.
 * Any other error fails its service.
 */
export type MessageHandler<State> = (
  // Only the XML knows their types, so each handler states its own.
  fields: never,
  conversation: Conversation<State>,
) => MessageFields | void | Promise<MessageFields | void>;

export interface Exchange<State = undefined> {
  /** An `<exchange>` document. */
  description: string;
  /** Makes {@link Conversation.state}, when that is first read. */
  state?(): State;
  /** One for each incoming message, by its name. */
  handlers: Record<string, MessageHandler<State>>;
}

/** A client, as the protocol that carries its messages presents it. None of the methods may throw. */
export interface Party {
  readonly protocol: string;
  readonly address: string;
  /** The account that the client's certificate names. */
  readonly certifiedName?: string | undefined;
  /** Must not be dropped. */
  answer(message: MessageFields): void;
  /** What nobody waits for, so it may be dropped at a bound. */
  send(message: MessageFields): void;
  disconnect(reason: string): void;
}

/** All the conversations of one connection. */
export interface Dialogue extends Disposable {
  readonly session: Session | undefined;
  /** A message that moves its exchange on is being handled. What may follow is not known yet, so hold the next back. */
  readonly isWaiting: boolean;
  /** Answers or refuses a message. If that takes time, it gives a promise, which never rejects. */
  receive(message: MessageFields): Promise<void> | undefined;
}

/** The interaction manager. */
export interface Interaction {
  /**
   * Offers an exchange on every connection, at once. It takes the place of one of that name from the same service,
   * which holds again if it outlasts this one. Throws an `InputError` or a `ConflictError` with line and column.
   */
  register<State = undefined>(exchange: Exchange<State>): Disposable;
  /**
   * Puts off `work` until the exchanges are first looked at, since reading their descriptions would slow the broker's
   * start. If it throws then, the service fails. After that first look it runs at once.
   */
  whenNeeded(work: () => void): void;
  offered(): ExchangeInfo[];
  /** For a protocol that carries messages. */
  open(party: Party): Dialogue;
}
