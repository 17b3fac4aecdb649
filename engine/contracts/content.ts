import { UntypedText, isRecord, parseJson, type Data, type Value } from '../language/index.ts';

/** A body once an adapter has read it. An adapter may put off reading each field until it is asked for. */
export interface Content {
  /** Null when there is no such field. */
  field(name: string): Value;
  readonly data: Data;
  /** Records whose keys are the names of its fields, where those are not just the keys of `data`. */
  readonly names?: readonly object[];
}

/** Text in a record that came with no types is untyped, and empty text there is NULL. */
export function untyped(value: Data): Value {
  return typeof value !== 'string' ? value : value === '' ? null : new UntypedText(value);
}

type Fields = { readonly [name: string]: Data };

/** No record inherits a text or a number, so most fields take one look-up and not two. */
function ownField(record: Fields, name: string): Data | undefined {
  const value = record[name];
  if (typeof value === 'string' || typeof value === 'number') return value;
  return value !== undefined && Object.hasOwn(record, name) ? value : undefined;
}

export class DataContent implements Content {
  constructor(
    readonly data: Data,
    readonly hasNoTypes = false,
    /** About how many characters it was read from. */
    readonly size?: number,
  ) {}

  field(name: string): Value {
    const { data } = this;
    // A body that is one value, such as 21.5 or ON, is the field `value`.
    const value = isRecord(data) ? (ownField(data, name) ?? null) : name === 'value' ? data : null;
    return this.hasNoTypes ? untyped(value) : value;
  }
}

/** What JSON objects with the same names have in common. */
export interface Layout {
  /** A record with those names. */
  readonly names: object;
  /** Told of a field that had to be read the slow way. */
  want(name: string): void;
}

/** A JSON object that is known to be valid, of which only some fields have been read. The rest is parsed if it is asked for. */
export class SkimmedContent implements Content {
  private whole: Fields | undefined = undefined;

  constructor(
    public text: string,
    private readonly part: Fields,
    private readonly layout?: Layout,
  ) {}

  get data(): Fields {
    return (this.whole ??= parseJson(this.text) as Fields);
  }

  get names(): object[] {
    return [this.layout?.names ?? this.data];
  }

  field(name: string): Value {
    const value = ownField(this.part, name);
    if (value !== undefined) return value;
    const { layout } = this;
    if (layout && !Object.hasOwn(layout.names, name)) return null;
    layout?.want(name);
    return ownField(this.data, name) ?? null;
  }
}

/** V8 keeps a part of a text as a view of the whole, which may be a large piece of a file. This makes a copy of its own. */
export function detached(text: string): string {
  return text.length < 13 ? text : [text[0], text.slice(1)].join('');
}

/** A match as the body of an event: its `fields` and its `key` read as plain fields. */
export class MatchContent extends DataContent {
  get names(): object[] {
    return [super.field('fields'), this.data].filter(isRecord);
  }

  override field(name: string): Value {
    const fields = super.field('fields');
    if (isRecord(fields) && Object.hasOwn(fields, name)) return fields[name]!;
    const value = super.field(name);
    return name === 'key' && typeof value === 'string' ? new UntypedText(value) : value;
  }
}

/** A body that nothing could read. It has no fields, and is still routed by topic. */
export class UnreadableContent extends DataContent {
  /** @param text What it says, if it is text. That is then its `value`. */
  constructor(
    readonly reason: string,
    text: string | null = null,
  ) {
    super(text);
  }
}
