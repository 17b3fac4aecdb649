/** The steps for the things that features declare. */
import { ConflictError, TocsinError, listWords, messageOf } from '../../../sdk/internal.ts';
import type { Configurable, Reference, Thing } from '../../kernel/control/configurable.ts';
import { layoutOf, nameOf } from './form.ts';
import { RANKS, splitName, type Step, type Wishes } from './plan.ts';
import { noneIfStopped, printOf, type Stock } from './stock.ts';
import type { Source } from './source.ts';
import type { Wanted } from './wanted.ts';

const MOST_NAMED = 10;

export const someOf = (names: string[]): string =>
  listWords(
    names.length > MOST_NAMED ? [...names.slice(0, MOST_NAMED), `${names.length - MOST_NAMED} more`] : names,
    'and',
  );

/** What was applied last. */
export interface Applied {
  wishes: Wishes;
  /** Each thing's print just after that, since the broker may spell it otherwise than the file does. */
  prints: Wishes;
}

export interface ThingPlan {
  steps: Step[];
  wishes: Wishes;
  /** Once the steps have run. */
  prints(): Promise<Wishes>;
}

/** Something that is never given back, so that no print can tell whether the broker has it. */
const hasUnseen = ({ kind, thing }: Wanted): boolean =>
  layoutOf(kind).fields.some(({ name, schema }) => schema.writeOnly && thing[name] !== undefined);

/** One that came to be only because another named it. Nothing is lost with it. */
function isBare(kind: Configurable, { [kind.key]: key, ...thing }: Thing, print: string): boolean {
  const scope = kind.within && { [kind.within.tag]: thing[kind.within.tag] };
  return kind.isImplied === true && print === printOf(kind, { [kind.key]: key, ...scope });
}

function resolve(kinds: readonly Configurable[], references: Reference[] = []): [Configurable, Thing][] {
  return references.flatMap(([tag, key, scope]): [Configurable, Thing][] => {
    const other = kinds.find((each) => each.tag === tag);
    return other ? [[other, { [other.key]: key, ...(other.within && { [other.within.tag]: scope }) }]] : [];
  });
}

const namesOf = (kinds: readonly Configurable[], references?: Reference[]): string[] =>
  resolve(kinds, references).map(([kind, bare]) => nameOf(kind, bare));

function namesNeededBy(kinds: readonly Configurable[], kind: Configurable, thing: Thing): string[] {
  const around: Reference[] = kind.within ? [[kind.within.tag, thing[kind.within.tag] as string]] : [];
  return namesOf(kinds, [...around, ...(kind.needs?.(thing) ?? [])]);
}

/** Before any step, since undoing a deletion does not bring everything back. */
async function refuseUnlessDeletable(
  stock: Stock,
  going: Set<string>,
  wanted: Map<string, Wanted>,
  source: Source,
): Promise<void> {
  const { kinds } = stock;
  if (!going.size) return;
  for (const [name, each] of wanted) {
    const needed = namesNeededBy(kinds, each.kind, each.thing).find(
      (other) => going.has(other) && other !== usualScopeOf(each.kind),
    );
    if (needed)
      each.refuse(`The ${name} names the ${needed}, which is no longer in the files. Put that back, or change this.`);
  }
  for (const kind of kinds.filter((each) => 'holds' in each || 'takes' in each))
    for (const [name, thing] of [...(await stock.all(kind))].filter(([each]) => going.has(each))) {
      const held = namesOf(kinds, kind.holds?.(thing)).find((other) => !going.has(other));
      if (held)
        throw new ConflictError(`The ${name} cannot be deleted while it has the ${held}. Take that out of it first.`);
      const taken = kind.takes?.(thing).find((id) => Object.hasOwn(source.subscriptions, id));
      if (taken)
        throw new ConflictError(
          `${source.subscriptions[taken]!.file} would go with the ${name}. Remove that file too.`,
        );
    }
}

async function printsOf(stock: Stock, names: string[]): Promise<Map<string, string>> {
  const tags = new Set(names.map((name) => splitName(name)[0]));
  const prints = new Map<string, string>();
  for (const kind of stock.kinds.filter(({ tag }) => tags.has(tag)))
    for (const [name, print] of await stock.printsOf(kind)) prints.set(name, print);
  return prints;
}

/** For each of these, the things outside the files that name it. */
async function usersOf(stock: Stock, going: Set<string>, wanted: Map<string, Wanted>): Promise<Map<string, string[]>> {
  const users = new Map([...going].map((name) => [name, [] as string[]]));
  for (const kind of going.size ? stock.kinds.filter((each) => each.within ?? 'needs' in each) : [])
    for (const [name, thing] of await stock.all(kind).catch(noneIfStopped))
      if (!going.has(name) && !wanted.has(name))
        for (const needed of namesNeededBy(stock.kinds, kind, thing)) users.get(needed)?.push(name);
  return users;
}

export async function planThings(
  stock: Stock,
  old: Applied,
  wanted: Map<string, Wanted>,
  source: Source,
): Promise<ThingPlan> {
  const { kinds } = stock;
  const kindOf = (name: string): Configurable | undefined => kinds.find(({ tag }) => tag === splitName(name)[0]);
  const wishes: Wishes = {};
  for (const [name, each] of wanted) wishes[name] = printOf(each.kind, each.thing) + (hasUnseen(each) ? '+' : '');
  const changed = [...wanted.keys()].filter((name) => wishes[name] !== old.wishes[name]);
  const dropped = Object.keys(old.wishes).filter((name) => kindOf(name) && !wanted.has(name));
  const isSame = !changed.length && !dropped.length;
  const live = await printsOf(stock, isSame ? [] : [...wanted.keys(), ...dropped]);
  const isTouched = (name: string): boolean => live.get(name) !== old.prints[name];

  // Each kind is read just before its first step, by when the service that has it runs.
  const before = new Map<Configurable, Map<string, Thing>>();
  async function storedAs(kind: Configurable, name: string): Promise<Thing | undefined> {
    if (!before.has(kind)) before.set(kind, await stock.all(kind));
    return before.get(kind)!.get(name);
  }

  /** Those that will come to be only because this names them. */
  async function impliedBy({ kind, thing }: Wanted): Promise<[Configurable, Thing][]> {
    const found = new Map<string, [Configurable, Thing]>();
    for (const [other, bare] of resolve(kinds, kind.needs?.(thing))) {
      const name = nameOf(other, bare);
      if (other.isImplied && !wanted.has(name) && !(await storedAs(other, name))) found.set(name, [other, bare]);
    }
    return [...found.values()];
  }

  function putStep(name: string): Step {
    const own = wanted.get(name)!;
    const { kind, thing } = own;
    const print = live.get(name);
    return {
      name,
      rank: kind.beside ? RANKS.beside : RANKS.thing,
      text: `${print ? 'Change' : 'Add'} the ${name}`,
      conflict:
        isTouched(name) &&
        print !== printOf(kind, thing) &&
        !(print && !old.prints[name] && isBare(kind, thing, print)),
      async run() {
        const was = await storedAs(kind, name);
        const brought = await impliedBy(own);
        await stock.put(kind, thing);
        for (const [other, bare] of brought) before.get(other)!.set(nameOf(other, bare), bare);
        return async () => {
          await (was ? stock.put(kind, was) : stock.delete(kind, thing));
          for (const [other, bare] of brought) await stock.delete(other, bare);
        };
      },
      blame: (error) => own.refuse(`The ${name} cannot be stored. ${messageOf(error)}`),
    };
  }

  const going = new Set(dropped.filter((name) => live.has(name)));
  await refuseUnlessDeletable(stock, going, wanted, source);
  const users = await usersOf(stock, going, wanted);

  function deleteStep(name: string): Step {
    const kind = kindOf(name)!;
    const isUsual = kinds.some((each) => usualScopeOf(each) === name);
    const usedBy = isUsual ? [] : users.get(name)!;
    const remove = async (): Promise<() => Promise<unknown>> => {
      const was = await storedAs(kind, name);
      if (was) await stock.delete(kind, was);
      return async () => was && stock.put(kind, was);
    };
    return {
      name,
      rank: kind.beside ? RANKS.beside : kind.isDeletedLast ? RANKS.deleteLast : RANKS.deleteThing,
      text: `Delete the ${name}${usedBy.length ? `, now used by ${someOf(usedBy)}` : ''}`,
      conflict: isTouched(name) || usedBy.length > 0,
      run: remove,
      blame(error) {
        if (!(error instanceof TocsinError)) throw error;
        throw new ConflictError(`The ${name} cannot be deleted. ${error.message}`);
      },
    };
  }

  const order = (name: string): number => kinds.indexOf(kindOf(name)!);
  return {
    wishes,
    steps: [
      ...changed.filter((name) => wishes[name] !== live.get(name)).map(putStep),
      ...[...going].sort((a, b) => order(b) - order(a)).map(deleteStep),
    ],
    async prints() {
      const now = await printsOf(stock, isSame ? [] : [...wanted.keys()]);
      // One step may change another thing, as an offer's new parameter does its choices. That overrides nothing.
      const isOverridden = (name: string): boolean => isSame || (wishes[name] === old.wishes[name] && isTouched(name));
      const pairs = [...wanted.keys()].map((name) => [name, isOverridden(name) ? old.prints[name] : now.get(name)]);
      return Object.fromEntries(pairs.filter(([, print]) => print)) as Wishes;
    },
  };
}

/** The name of the scope that a thing is in unless it says otherwise, and which is always there. */
function usualScopeOf(kind: Configurable): string | undefined {
  const field = layoutOf(kind).fields.find(({ name }) => name === kind.within?.tag);
  return field && `${field.name} ${field.schema.default as string}`;
}
