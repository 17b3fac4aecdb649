import {
  closest,
  fieldOf,
  isRecord,
  listWords,
  quote,
  readNumber,
  spellingIn,
  topicMatches,
  type Subscription,
} from '../../engine/contracts/index.ts';
import { topicsReadBy } from '../../engine/detection/graph.ts';
import { advise, reword, type Wording } from './advice.ts';
import type { FileEvent } from './events.ts';
import { fieldsRead, type FieldsRead } from './fields-read.ts';

/** What every match has, beside the fields that its `<notify>` gives it. */
const MATCH_NAMES = ['id', 'subscription', 'topic', 'time', 'key', 'cleared', 'fields', 'events'];
const MAX_LISTED = 5;
const MAX_REMEMBERED = 1000;

function listSome(words: Iterable<string>, last: string): string {
  const all = [...words];
  const listed = all.slice(0, MAX_LISTED).map(quote);
  return listWords(all.length > MAX_LISTED ? [...listed, 'others'] : listed, last);
}

/** The records inside a record, in lists or not. One that is a single value has the field `value`. */
function itemsIn(record: object): object[] {
  return Object.values(record)
    .flatMap((value: unknown) =>
      Array.isArray(value) ? value.map((item: unknown) => (isRecord(item) ? item : { value: item })) : [value],
    )
    .filter(isRecord)
    .flatMap((item) => [item, ...itemsIn(item)]);
}

/** Watches a backtest's records for the usual reasons why a sound subscription finds nothing in them. */
export class Hints {
  private readonly topics = new Set<string>();
  private isRead = false;
  private readonly names = new Set<string>();
  private readonly unseen: Set<string>;
  /** For each field that is compared with a number but has held a number in quotes, an example. */
  private readonly quoted = new Map<string, string>();

  private readonly filters: string[];
  readonly fields: FieldsRead;

  constructor(subscriptions: readonly Subscription[]) {
    const all = [...new Set(subscriptions.flatMap(topicsReadBy))];
    const isRead = (topic: string): boolean => all.some((filter) => topicMatches(filter, topic));
    const chained = subscriptions.flatMap(({ notify }) => notify).filter(({ topic }) => isRead(topic));
    this.filters = all.filter((filter) => !chained.some(({ topic }) => topic === filter));
    this.fields = fieldsRead(subscriptions);
    this.unseen = new Set(this.fields.all);
    for (const { fields } of chained)
      this.forget([
        Object.fromEntries([...MATCH_NAMES, ...fields.map(({ name }) => name)].map((name) => [name, null])),
      ]);
  }

  see({ topic, data, form, headers }: Pick<FileEvent, 'topic' | 'data' | 'form' | 'headers'>): void {
    if (!this.isRead && !this.topics.has(topic)) {
      this.isRead = this.filters.some((filter) => topicMatches(filter, topic));
      if (this.topics.size < MAX_REMEMBERED) this.topics.add(topic);
    }
    if (!isRecord(data)) return;
    if (this.unseen.size) this.seeNames(data, headers);
    if (form === 'untyped') return;
    for (const name of this.fields.numeric) {
      const value = fieldOf(data, name);
      if (typeof value === 'string' && !this.quoted.has(name) && readNumber(value) !== undefined)
        this.quoted.set(name, value);
    }
  }

  list(wording: Wording = 'flags', noun = 'record'): string[] {
    if (!this.topics.size) return [];
    if (!this.isRead) {
      const plain = this.filters.find((filter) => !/[+#]/.test(filter));
      const lead =
        `The subscription reads ${listSome(this.filters, 'and')}, but the records have the topic ${listSome(this.topics, 'or')}. ` +
        'For records with no topic field,';
      return [reword(advise(lead, { choice: 'topic', answers: plain ? [plain] : [] }), wording).message];
    }
    const missing = [...this.unseen].map((name) => {
      const likely = closest(name, this.names);
      const advice = likely ? `Did you mean ${quote(likely)}?` : `They have ${listSome(this.names, 'and')}.`;
      return `No ${noun} has the field ${quote(name)}, so it is NULL. ${advice}`;
    });
    const quoted = [...this.quoted].map(
      ([name, example]) =>
        `The field ${quote(name)} holds text, such as ${quote(example)}, which no number equals or exceeds. Read it with number().`,
    );
    return [...missing, ...quoted];
  }

  private forget(records: object[]): void {
    for (const name of this.unseen) if (spellingIn(records, name) !== undefined) this.unseen.delete(name);
  }

  private seeNames(data: object, headers: object = {}): void {
    this.forget([headers, data]);
    if (this.fields.readsItems) for (const item of itemsIn(data)) this.forget([item]);
    if (this.unseen.size && this.names.size < MAX_REMEMBERED) for (const name in data) this.names.add(name);
  }
}
