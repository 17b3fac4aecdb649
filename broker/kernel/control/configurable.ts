/** How a part of the broker says that a configuration can hold one kind of its things. */
import type { CallName, Input, Output, Principal, z } from '../../../sdk/internal.ts';

export type Thing = Record<string, unknown>;

export type Call = <Name extends CallName>(name: Name, input: Input<Name>) => Promise<Output<Name>>;

/** Makes calls as someone, through the gate. They are not audited, and do not wait for the disk. */
export type CallAs = (principal: Principal) => Call;

/** Things whose keys are unique only within another, as a recipient's is within its business. */
export interface Scope {
  /** The tag of that other, and the field that names it. */
  tag: string;
  /** The caller's own, and then the others that they may see. */
  list(call: Call): Promise<string[]>;
}

/** Fields that are kept in a file of their own, which the attribute `file` names. */
export interface Attachment<T> {
  fields: readonly string[];
  extension: string;
  /** Further attributes, which say how to read the file. */
  options: z.ZodObject;
  read(file: { name: string; bytes: Buffer }, options: Thing, remark: (text: string) => void): Promise<Partial<T>>;
  /** With the options that read it back exactly. */
  write(thing: T): Promise<{ text: string; options: Thing }>;
}

/**
 * The tag, the checks, the plan, the export and the reference all come from this. The methods are for where a thing is not
 * just what its calls take and give.
 */
export interface Configurable<T = Thing, Listed = Thing> {
  tag: string;
  /** What an export calls their file. */
  plural: string;
  summary: string;
  /** What an export has to say that it does not hold of them. */
  leftOut?: string;
  /** The field that names one. */
  key: string;
  within?: Scope;
  /**
   * All that a file can say of one. What it leaves out has its default, and does not stay as it was. A field may be marked
   * `secret`, and `writeOnly` if it is never given back.
   */
  shape: z.ZodObject;
  /** `get` spares a long list. */
  calls: { list: CallName; get?: CallName; put: CallName; delete: CallName };
  attachment?: Attachment<T>;
  /** It has no tag, and is the `text` of a file with this ending, beside the subscription whose id is its key. */
  beside?: string;
  /** One comes to be, with nothing but its name, when another thing names it. */
  isImplied?: boolean;
  /** Something goes with it that no `put` brings back, so it is deleted only once all else has succeeded. */
  isDeletedLast?: boolean;
  /** Undefined for one that is no part of a configuration. */
  show?(listed: Listed, call: Call): Thing | undefined | Promise<Thing | undefined>;
  put?(thing: T, call: Call): Promise<unknown>;
  delete?(thing: T, call: Call): Promise<unknown>;
  /** The same for all spellings of one thing, where the broker or a file may come to spell it otherwise. */
  comparable?(thing: T): Thing;
  /** What it names, each as a tag, a key, and the scope if that has one. */
  needs?(thing: T): Reference[];
  /** What must be deleted before it can be. */
  holds?(thing: T): Reference[];
  /** The ids of the subscriptions that are deleted with it. */
  takes?(thing: T): string[];
  /** For a text that is a secret only at times. */
  isSecret?(text: string): boolean;
}

export type Reference = [tag: string, key: string | number, scope?: string];

/** Gives its methods the types of its shape and of its list's items. */
export function configurable<Shape extends z.ZodObject, List extends CallName>(
  declared: Configurable<z.output<Shape>, ItemOf<Output<List>>> & { shape: Shape; calls: { list: List } },
): Configurable {
  return declared as never;
}

type ItemOf<Answer> = Answer extends { items: (infer Item)[] } ? Item : Answer extends (infer Item)[] ? Item : never;
