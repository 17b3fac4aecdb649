import { UntypedText, isRecord, type Data, type Value } from '../language/index.ts';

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

export class DataContent implements Content {
  constructor(
    readonly data: Data,
    readonly hasNoTypes = false,
  ) {}

  field(name: string): Value {
    const { data } = this;
    // A body that is one value, such as 21.5 or ON, is the field `value`.
    const value = isRecord(data) ? (Object.hasOwn(data, name) ? data[name]! : null) : name === 'value' ? data : null;
    return this.hasNoTypes ? untyped(value) : value;
  }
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
