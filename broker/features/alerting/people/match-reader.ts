import {
  DEFAULT_PRIORITY,
  InputError,
  TextError,
  isRecord,
  parseCondition,
  spellingIn,
  untyped,
  type Data,
  type Expression,
  type Match,
  type ReadableEvent,
  type Value,
} from '../../../../sdk/internal.ts';

/** A match as the condition of an offer or a mute reads it: its fields, its `key`, and else its last event's. */
export class MatchReader implements ReadableEvent {
  readonly id: string;
  readonly topic: string;
  readonly source: string;
  readonly time: number;
  readonly priority = DEFAULT_PRIORITY;
  readonly retained = false;

  constructor(readonly match: Match) {
    this.id = match.id;
    this.topic = match.events.at(-1)?.topic ?? match.topic;
    this.source = match.subscription;
    this.time = Date.parse(match.time);
  }

  get data(): Data {
    return this.match.events.at(-1)?.data ?? null;
  }

  field(name: string): Value {
    const { fields, key } = this.match;
    const { data } = this;
    const records: Record<string, Data>[] = [fields, { key }, isRecord(data) ? data : { value: data }];
    const spelling = spellingIn(records, name);
    if (spelling === undefined) return null;
    // A match does not say whether its events' text came with types.
    return untyped(records.find((record) => Object.hasOwn(record, spelling))![spelling]!);
  }
}

export function readWhen(text: string): Expression {
  try {
    return parseCondition(text);
  } catch (error) {
    if (!(error instanceof TextError)) throw error;
    const column = error.span.start + 1;
    throw new InputError(`In when, at character ${column}: ${error.message}`, { line: 1, column });
  }
}
