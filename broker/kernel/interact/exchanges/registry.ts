import {
  ConflictError,
  Signal,
  closest,
  disposable,
  quote,
  suggest,
  type Disposable,
  type Exchange,
  type ExchangeInfo,
} from '../../../../sdk/internal.ts';
import { readDescription, type Description } from './description.ts';

/** Whoever registers an exchange. */
export interface Owner {
  readonly service: string;
  fail(error: unknown): void;
}

export interface Registered extends Description {
  readonly owner: Owner;
  readonly exchange: Exchange<unknown>;
}

function checkHandlers({ source, messages, exchange: { handlers } }: Registered): void {
  const incoming = [...messages.values()].filter(({ direction }) => direction === 'in');
  const names = incoming.map(({ name }) => name);
  const stray = Object.keys(handlers).find((name) => !names.includes(name));
  if (stray !== undefined) {
    const advice = `The handler ${quote(stray)} is for no incoming message. ${suggest(stray, names)}`;
    source.refuse(source.document.root, undefined, advice);
  }
  for (const { name, element } of incoming) {
    if (!Object.hasOwn(handlers, name) || typeof handlers[name] !== 'function')
      source.refuse(element, 'name', `${name} has no handler. Add a function of that name to handlers.`);
  }
}

/** The exchanges that services have registered. */
export class Exchanges {
  /** Emitted with one that no longer holds. */
  readonly withdrawn = new Signal<Registered>();
  /** Oldest first. One that was replaced stays, since an upgrade that fails leaves the old version in charge. */
  private readonly all = new Set<Registered>();
  private byName = new Map<string, Registered>();
  private byMessage = new Map<string, Registered>();
  /** What waits for the first look at the exchanges. Undefined after it. */
  private deferred: Set<() => void> | undefined = new Set();

  get current(): Registered[] {
    this.catchUp();
    return [...this.byName.values()];
  }

  named(name: string): Registered | undefined {
    this.catchUp();
    return this.byName.get(name);
  }

  claiming(message: string): Registered | undefined {
    this.catchUp();
    return this.byMessage.get(message);
  }

  offered(): ExchangeInfo[] {
    return this.current.map(({ name, owner, source }) => ({
      name,
      service: owner.service,
      description: source.document.text,
    }));
  }

  register(owner: Owner, exchange: Exchange<unknown>): Disposable {
    this.catchUp();
    const registered = { ...readDescription(exchange.description), owner, exchange };
    checkHandlers(registered);
    this.checkClaims(registered);
    this.checkAfter(registered);
    this.all.add(registered);
    this.index();
    return disposable(() => {
      this.all.delete(registered);
      this.index();
    });
  }

  /** Has `work` run before the first look at the exchanges. Gives undefined if that is past. */
  putOff(work: () => void): Disposable | undefined {
    const deferred = this.deferred?.add(work);
    return deferred && disposable(() => deferred.delete(work));
  }

  private catchUp(): void {
    const { deferred } = this;
    if (!deferred) return;
    this.deferred = undefined;
    for (const work of deferred) work();
  }

  private checkClaims({ source, name, messages, owner }: Registered): void {
    for (const other of this.all) {
      const { service } = other.owner;
      if (other.name === name) {
        if (service === owner.service) continue;
        const advice = `${service} has an exchange ${name} already. Choose another name.`;
        source.refuse(source.document.root, 'name', advice, ConflictError);
      }
      const shared = [...messages.values()].find((message) => other.messages.has(message.name));
      if (!shared) continue;
      const advice = `The message ${shared.name} belongs to the exchange ${other.name} of ${service}. Choose another name.`;
      source.refuse(shared.element, 'name', advice, ConflictError);
    }
  }

  private checkAfter({ source, name, after }: Registered): void {
    if (after === undefined) return;
    const { root } = source.document;
    // Those that were replaced count too, so that no circle can close when one holds again.
    const earlier = new Set([after]);
    for (const each of earlier)
      for (const other of this.all) if (other.name === each && other.after) earlier.add(other.after);
    if (earlier.has(name))
      source.refuse(
        root,
        'after',
        `${name} would wait for itself, by way of ${[...earlier].join(', ')}. Remove one after.`,
      );
    if (this.byName.has(after)) return;
    const likely = closest(after, this.byName.keys());
    const advice = likely ? `Did you mean ${likely}?` : "List the service that has it among this one's dependencies.";
    source.refuse(root, 'after', `There is no exchange ${quote(after)}. ${advice}`);
  }

  private index(): void {
    const before = this.current;
    this.byName = new Map([...this.all].map((each) => [each.name, each]));
    this.byMessage = new Map(this.current.flatMap((each) => [...each.messages.keys()].map((name) => [name, each])));
    for (const each of before) if (this.byName.get(each.name) !== each) this.withdrawn.emit(each);
  }
}
