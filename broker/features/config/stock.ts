/** The configurable things that a broker has, reached through the calls that their kinds name. */
import { setImmediate } from 'node:timers/promises';
import { NotFoundError, UnavailableError, type Page, type Principal } from '../../../sdk/internal.ts';
import type { Call, CallAs, Configurable, Thing } from '../../kernel/control/configurable.ts';
import type { Extension } from '../../kernel/extension.ts';
import { ADMIN } from '../../kernel/interact/authenticator.ts';
import { essenceOf, layoutOf, nameOf } from './form.ts';
import { digest } from './source.ts';

const PAGE = 1000;

type AnyCall = (name: string, input: Thing) => Promise<unknown>;

/** Stands for all that a file can say of a thing. */
export const printOf = (kind: Configurable, thing: Thing): string =>
  digest(essenceOf(kind.comparable?.(thing) ?? thing, layoutOf(kind).fields));

const keysOf = ({ key, within }: Configurable, thing: Thing): Thing => ({
  [key]: thing[key],
  ...(within && { [within.tag]: thing[within.tag] }),
});

export const putThing = (kind: Configurable, thing: Thing, call: Call): Promise<unknown> =>
  kind.put?.(thing, call) ?? (call as AnyCall)(kind.calls.put, thing);

export interface Choice {
  scope?: string | undefined;
  keys?: readonly string[] | undefined;
}

export class Stock {
  private readonly call: Call;
  /** Of things with attachments, which are too large to go through at each look. */
  private readonly prints = new Map<string, { revision: unknown; print: string }>();

  constructor(
    readonly kinds: readonly Configurable[],
    private readonly callAs: CallAs,
    private readonly extensions: readonly Extension[],
  ) {
    this.call = callAs(ADMIN);
  }

  /** As their list gives them to this caller, each with its scope. Rejects if the service that has them is stopped. */
  async listed(kind: Configurable, { scope, keys }: Choice = {}, by: Principal = ADMIN): Promise<Thing[]> {
    const call = this.callAs(by);
    const { within, calls, key } = kind;
    const scopes = !within ? [undefined] : scope === undefined ? await within.list(call) : [scope];
    const all: Thing[] = [];
    for (const each of scopes) {
      const where = within ? { [within.tag]: each } : {};
      const items =
        keys && calls.get
          ? await getEach(call as AnyCall, kind, where, keys)
          : await listAll(call as AnyCall, kind, where);
      for (const item of items) if (keys?.includes(String(item[key])) ?? true) all.push({ ...item, ...where });
    }
    return all;
  }

  async ownScopeOf({ within }: Configurable, by: Principal): Promise<string | undefined> {
    return (await within?.list(this.callAs(by)))?.[0];
  }

  /** By name, with their secrets. */
  async all(kind: Configurable): Promise<Map<string, Thing>> {
    const things = new Map<string, Thing>();
    for (const item of await this.listed(kind)) {
      const thing = await this.whole(kind, item);
      if (thing) things.set(nameOf(kind, thing), thing);
    }
    return things;
  }

  /** By name. */
  async printsOf(kind: Configurable, choice?: Choice): Promise<Map<string, string>> {
    const prints = new Map<string, string>();
    for (const item of await this.listed(kind, choice).catch(noneIfStopped)) {
      const [name, { revision }] = [nameOf(kind, item), item];
      const known = this.prints.get(name);
      const thing = known && known.revision === revision ? undefined : await this.whole(kind, item);
      const print = thing ? printOf(kind, thing) : known?.print;
      if (print === undefined) continue;
      if (kind.attachment && revision !== undefined) this.prints.set(name, { revision, print });
      prints.set(name, print);
    }
    return prints;
  }

  put(kind: Configurable, thing: Thing): Promise<unknown> {
    return putThing(kind, thing, this.call);
  }

  delete(kind: Configurable, thing: Thing): Promise<unknown> {
    return kind.delete?.(thing, this.call) ?? (this.call as AnyCall)(kind.calls.delete, keysOf(kind, thing));
  }

  private async whole(kind: Configurable, item: Thing): Promise<Thing | undefined> {
    const shown = kind.show ? await kind.show(item, this.call) : item;
    if (!shown) return undefined;
    const whole = Object.assign(
      {},
      shown,
      ...this.extensions.map((each) => each.secretsOf?.(kind.tag, shown)),
    ) as Thing;
    return Object.fromEntries(layoutOf(kind).fields.map(({ name }) => [name, whole[name]]));
  }
}

export function noneIfStopped(error: unknown): never[] {
  if (error instanceof UnavailableError) return [];
  throw error;
}

async function listAll(call: AnyCall, { calls }: Configurable, where: Thing): Promise<Thing[]> {
  const first = (await call(calls.list, where)) as Thing[] | Page<Thing>;
  if (Array.isArray(first)) return first;
  const items = [...first.items];
  for (let { next } = first; next !== undefined;) {
    // Events go on flowing meanwhile.
    await setImmediate();
    const page = (await call(calls.list, { ...where, after: next, limit: PAGE })) as Page<Thing>;
    items.push(...page.items);
    next = page.next;
  }
  return items;
}

async function getEach(
  call: AnyCall,
  { calls, key }: Configurable,
  where: Thing,
  keys: readonly string[],
): Promise<Thing[]> {
  const find = (each: string): Promise<unknown> =>
    call(calls.get!, { ...where, [key]: each }).catch((error: unknown) => {
      if (error instanceof NotFoundError) return [];
      throw error;
    });
  return (await Promise.all(keys.map(find))).flat() as Thing[];
}
