import { DEFAULT_PRIORITY, describeValue, plural, type Match, type Message } from '../sdk/index.ts';

/** A match in a few plain words. */
export function messageFor(to: string, match: Match): Message {
  const { subscription, key, fields, events, cleared } = match;
  const title = `${cleared ? 'Cleared: ' : ''}${subscription}${key === null ? '' : ` (${key.slice(0, 80)})`}`;
  const values = Object.entries(fields).map(([name, value]) => `${name}: ${describeValue(value)}`);
  const last = events.at(-1);
  const summary = last ? `${plural(events.length, 'event')}, the last on ${last.topic}` : 'Nothing was heard';
  const text = values.join(', ') || summary;
  return { id: match.id, to, trusted: true, title, text, priority: DEFAULT_PRIORITY, match };
}
