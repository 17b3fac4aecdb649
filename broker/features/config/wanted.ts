/** The things that a configuration's files describe. */
import { InputError, messageOf, type Element } from '../../../sdk/internal.ts';
import type { Configurable, Thing } from '../../kernel/control/configurable.ts';
import { layoutOf, nameOf } from './form.ts';
import { readThing } from './read-thing.ts';
import type { Part } from './read.ts';
import { keyOfAttachment, keyOfBeside, keyOfInclude, type Target } from './source.ts';

export interface Wanted {
  kind: Configurable;
  thing: Thing;
  /** Throws an `InputError` that points at it. */
  refuse(message: string): never;
}

export interface WantedThings {
  /** By name, in the order in which to store them. */
  things: Map<string, Wanted>;
  /** What was assumed in reading their files. */
  remarks: string[];
}

/** Throws an `InputError` with the file, the line and the column. */
export async function readWanted(
  { configuration, source }: Target,
  kinds: readonly Configurable[],
): Promise<WantedThings> {
  const { files = {} } = source;
  const things = new Map<string, Wanted>();
  const remarks: string[] = [];
  const absent = 'This file did not come with the others. Apply the configuration from the node that has it.';
  const parts = new Map<string, Part>([['', configuration.own]]);
  for (const place of configuration.includes) {
    const { text, file } = files[keyOfInclude(place)] ?? configuration.refuse(place, absent);
    parts.set(keyOfInclude(place), configuration.include(text, file));
  }

  async function withAttachment(
    { attachment }: Configurable,
    written: Thing,
    key: string,
    refuse: Wanted['refuse'],
  ): Promise<Thing> {
    if (!attachment) return written;
    const { file: name, text } = files[key] ?? refuse(absent);
    const own = Object.entries(written).filter(([field]) => field !== 'file' && !(field in attachment.options.shape));
    const held = await attachment
      .read({ name, bytes: Buffer.from(text, 'base64') }, written, (remark) => remarks.push(remark))
      .catch((error: unknown) => {
        if (messageOf(error).startsWith(name)) throw error;
        return refuse(`${name}: ${messageOf(error)}`);
      });
    return { ...Object.fromEntries(own), ...held };
  }

  async function add(kind: Configurable, element: Element, part: Part, partKey: string): Promise<void> {
    const refuse = (message: string): never => part.refuse({ element }, message);
    const thing = await withAttachment(kind, readThing(kind, element, part), keyOfAttachment(partKey, element), refuse);
    const name = nameOf(kind, thing);
    if (things.has(name)) refuse(`The ${name} is there twice. Join the two.`);
    things.set(name, { kind, thing, refuse });
  }

  function addBeside(kind: Configurable, id: string): void {
    const own = files[keyOfBeside(id, kind)];
    if (!own?.text.trim()) return;
    const refuse = (message: string): never => {
      throw new InputError(`${own.file}:1:1: ${message}`, { line: 1, column: 1 });
    };
    const { data, error } = layoutOf(kind).written.safeParse({ [kind.key]: id, text: own.text });
    const thing = data ?? refuse(`${error.issues[0]!.message}.`);
    things.set(nameOf(kind, thing), { kind, thing, refuse });
  }

  for (const kind of kinds) {
    if (kind.beside) for (const id of Object.keys(source.subscriptions)) addBeside(kind, id);
    for (const [key, part] of parts)
      for (const element of part.elements)
        if (element.tag === kind.tag && part.isForThisSystem(element)) await add(kind, element, part, key);
  }
  return { things, remarks };
}
