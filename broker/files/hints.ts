import type { FileEvent } from './events.ts';
import { closest, isRecord, listWords, quote, readNumber, topicMatches } from '../language/index.ts';
import type { FieldsRead } from './fields-read.ts';

const MAX_LISTED = 5;
const MAX_REMEMBERED = 1000;

function listSome(words: Iterable<string>, last: string): string {
  const all = [...words];
  const listed = all.slice(0, MAX_LISTED).map(quote);
  return listWords(all.length > MAX_LISTED ? [...listed, 'others'] : listed, last);
}

/** Watches a backtest's records for the usual reasons why a sound subscription finds nothing in them. */
export class Hints {
  private readonly topics = new Set<string>();
  private isRead = false;
  private readonly names = new Set<string>();
  private readonly unseen: Set<string>;
  /** For each field that is compared with a number but has held a number in quotes, an example. */
  private readonly quoted = new Map<string, string>();

  constructor(
    private readonly filters: readonly string[],
    private readonly fields: FieldsRead,
  ) {
    this.unseen = new Set(fields.all);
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
      const value = data[name];
      if (typeof value === 'string' && !this.quoted.has(name) && readNumber(value) !== undefined)
        this.quoted.set(name, value);
    }
  }

  list(): string[] {
    if (!this.topics.size) return [];
    if (!this.isRead) {
      const plain = this.filters.find((filter) => !/[+#]/.test(filter));
      return [
        `The subscription reads ${listSome(this.filters, 'and')}, but the records have the topic ${listSome(this.topics, 'or')}. ` +
          `For records with no topic field, give --topic${plain ? ` ${plain}` : ''}.`,
      ];
    }
    const missing = [...this.unseen].map((name) => {
      const likely = closest(name, this.names);
      const advice = likely ? `Did you mean ${quote(likely)}?` : `They have ${listSome(this.names, 'and')}.`;
      return `No record has the field ${quote(name)}, so it is NULL. ${advice}`;
    });
    const quoted = [...this.quoted].map(
      ([name, example]) =>
        `The field ${quote(name)} holds text, such as ${quote(example)}, which no number equals or exceeds. Read it with number().`,
    );
    return [...missing, ...quoted];
  }

  private seeNames(data: object, headers: object = {}): void {
    for (const name of this.unseen)
      if (Object.hasOwn(data, name) || Object.hasOwn(headers, name)) this.unseen.delete(name);
    if (this.unseen.size && this.names.size < MAX_REMEMBERED) for (const name in data) this.names.add(name);
  }
}
