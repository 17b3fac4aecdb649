import {
  ConflictError,
  InputError,
  LimitError,
  NotFoundError,
  quote,
  type Disposable,
} from '../../../../sdk/internal.ts';

const MAX_NAME_LENGTH = 256;

/** What a client has begun in one exchange, by the names that it gave. */
export class Named<T extends Disposable = Disposable> extends Map<string, T> {
  constructor(private readonly most: number) {
    super();
  }

  /** Throws unless one more may be begun under this name. */
  vet(name: string): void {
    if (name.length > MAX_NAME_LENGTH)
      throw new InputError(`The name is longer than ${MAX_NAME_LENGTH} characters. Shorten it.`);
    if (this.has(name)) throw new ConflictError(`This connection uses the name ${quote(name)} already. Give another.`);
    if (this.size >= this.most)
      throw new LimitError(`A connection can subscribe ${this.most} times at most. Unsubscribe from some.`);
  }

  need(name: string): T {
    const found = this.get(name);
    if (found) return found;
    throw new NotFoundError(`This connection has nothing named ${quote(name)}. Give the name that it was begun with.`);
  }

  end(name: string): void {
    this.need(name).dispose();
    this.delete(name);
  }
}
