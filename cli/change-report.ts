/** A preview of a change as Markdown, which reads well in a terminal and as a comment on a pull request. */
import type { ChangePreview } from '../broker/features/analysis/api/index.ts';
import { plural } from '../engine/language/index.ts';

const MOST_MATCHES = 50;

/** As code, since a key or a field may hold Markdown, a link or an @mention. */
const code = (text: string | null | undefined): string =>
  text
    ? `\`${text
        .replace(/\p{Cc}/gu, ' ')
        .replaceAll('`', 'ˋ')
        .replaceAll('|', '\\|')}\``
    : '';

function table(head: string[], rows: (string | number)[][]): string[] {
  const all = [head, ...rows].map((row) => row.map((cell) => cell.toLocaleString('en')));
  const widths = head.map((_, at) => Math.max(3, ...all.map((row) => Math.min(row[at]!.length, 60))));
  const lineOf = (row: string[]): string => `| ${row.map((cell, at) => cell.padEnd(widths[at]!)).join(' | ')} |`;
  return rows.length ? ['', ...[all[0]!, widths.map((width) => '-'.repeat(width)), ...all.slice(1)].map(lineOf)] : [];
}

export function markdownOf({ subscriptions, matches, told, notes, eventCount, from, to }: ChangePreview): string[] {
  if (!subscriptions.length) return ['The broker has these subscriptions as they are. Nothing would change.'];
  const [gained, lost, altered] = (['gained', 'lost', 'altered'] as const).map((way) =>
    subscriptions.reduce((sum, each) => sum + each[way], 0),
  ) as [number, number, number];
  const [listed, total] = [matches.slice(-MOST_MATCHES), gained + lost + altered];
  return [
    `**${plural(gained, 'match', 'matches')} gained, ${lost.toLocaleString('en')} lost, ${altered.toLocaleString('en')} altered**, over ${plural(eventCount, 'event')} from ${from} to ${to}.`,
    ...table(
      ['Subscription', 'Change', 'Matches now', 'Then', 'Gained', 'Lost', 'Altered'],
      subscriptions.map((each) => [
        code(each.id),
        each.change,
        each.before,
        each.after,
        each.gained,
        each.lost,
        each.altered,
      ]),
    ),
    ...table(
      ['Who would have been told', 'Of more', 'Of fewer'],
      told.map((each) => [code(each.to), each.gained, each.lost]),
    ),
    ...table(
      ['Match', 'Time', 'Subscription', 'Key', 'Now', 'Then'],
      listed.map((each) => [
        each.cleared ? `${each.change} end` : each.change,
        each.time,
        ...[each.subscription, each.key, each.before, each.after].map(code),
      ]),
    ),
    ...(total > listed.length ? ['', `Those are the newest ${listed.length} of ${total.toLocaleString('en')}.`] : []),
    ...notes.flatMap((note) => ['', `Note: ${code(note)}`]),
  ];
}
