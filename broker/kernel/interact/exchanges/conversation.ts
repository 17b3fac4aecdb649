import {
  TocsinError,
  UnauthorizedError,
  UnavailableError,
  disposable,
  isRecord,
  quote,
  type Conversation,
  type Disposable,
  type MessageFields,
  type Party,
  type Principal,
  type Session,
} from '../../../../sdk/internal.ts';
import { checkFields, type MessageSpec } from './fields.ts';
import type { Registered } from './registry.ts';
import type { Position } from './sequence.ts';

export interface Identity {
  readonly principal: Principal;
  readonly session: Session;
}

/** What the conversations of one connection share. */
export interface Shared {
  readonly party: Party;
  readonly identity: Identity | undefined;
  signIn(identity: Identity): void;
}

/** Stands between a connection and one service's code, so that a fault in that code goes no further than the service. */
export class OpenConversation implements Conversation {
  isOpen = true;
  position: Position;
  /** Its sequence could have ended, now or earlier. */
  isComplete: boolean;
  private made: { state: unknown } | undefined;
  private readonly resources = new Set<Disposable>();

  constructor(
    private readonly registered: Registered,
    private readonly shared: Shared,
  ) {
    this.position = registered.start;
    this.isComplete = registered.start.mayEnd;
  }

  get protocol(): string {
    return this.shared.party.protocol;
  }

  get address(): string {
    return this.shared.party.address;
  }

  get certifiedName(): string | undefined {
    return this.shared.party.certifiedName;
  }

  get state(): unknown {
    return (this.made ??= { state: this.registered.exchange.state?.() }).state;
  }

  get session(): Session {
    return this.identity.session;
  }

  get principal(): Principal {
    return this.identity.principal;
  }

  signIn(principal: Principal, session: Session): void {
    if (this.isOpen) this.shared.signIn({ principal, session });
    else session.dispose();
  }

  send(message: string, fields: MessageFields = {}): void {
    if (this.isOpen) this.guard(() => this.shared.party.send(this.outgoing(message, fields)));
  }

  own(resource: Disposable): Disposable {
    const owned: Disposable = disposable(() => {
      this.resources.delete(owned);
      this.guard(() => resource.dispose());
    });
    if (this.isOpen) this.resources.add(owned);
    else owned.dispose();
    return owned;
  }

  /** Calls the handler. `done` gets the answer, if the message has one, and `refused` a `TocsinError`. */
  handle(
    { name, answer }: MessageSpec,
    fields: MessageFields,
    done: (answer: MessageFields | undefined) => void,
    refused: (error: TocsinError) => void,
  ): Promise<void> | undefined {
    const succeed = (result: unknown): void =>
      done(answer === undefined ? undefined : this.outgoing(answer, result ?? {}));
    const fail = (error: unknown): void => refused(this.refusalFor(error));
    try {
      const result = this.registered.exchange.handlers[name]!(fields as never, this);
      return result instanceof Promise ? this.whileOpen(result).then(succeed).catch(fail) : void succeed(result);
    } catch (error) {
      return void fail(error);
    }
  }

  moveTo(position: Position): void {
    this.position = position;
    this.isComplete ||= position.mayEnd;
  }

  end(): void {
    this.isOpen = false;
    for (const resource of [...this.resources].reverse()) resource.dispose();
  }

  private get identity(): Identity {
    if (this.shared.identity) return this.shared.identity;
    throw new UnauthorizedError('This connection has not signed in. Do that first.');
  }

  /** A service that has stopped may never keep its promise, and the client must not wait for that. */
  private whileOpen(result: Promise<unknown>): Promise<unknown> {
    return new Promise((resolve, reject) => {
      const { name } = this.registered;
      let isSettled = false;
      const waiting = this.own({
        dispose() {
          if (!isSettled) reject(new UnavailableError(`The exchange ${name} was withdrawn before it could answer.`));
        },
      });
      void result.then(resolve, reject).then(() => {
        isSettled = true;
        waiting.dispose();
      });
    });
  }

  private outgoing(type: string, fields: unknown): MessageFields {
    const { name, messages } = this.registered;
    const spec = messages.get(type);
    if (spec?.direction !== 'out') throw new Error(`The exchange ${name} has no outgoing message ${quote(type)}.`);
    const checked = isRecord(fields) ? checkFields(spec, fields) : `Give the fields of ${type} as an object.`;
    if (typeof checked === 'string') throw new Error(`The exchange ${name} broke its description: ${checked}`);
    return { type, ...checked };
  }

  private refusalFor(error: unknown): TocsinError {
    if (error instanceof TocsinError) return error;
    const { owner } = this.registered;
    owner.fail(error);
    return new TocsinError(`The service ${owner.service} has failed. An admin can see why, and start it again.`);
  }

  private guard(work: () => void): void {
    try {
      work();
    } catch (error) {
      this.registered.owner.fail(error);
    }
  }
}
