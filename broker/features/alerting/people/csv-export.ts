import { stringify } from 'csv-stringify/sync';
import type { Business } from './business.ts';
import { joinWords } from './parameters.ts';
import type { Person } from './person.ts';

/** `sms`, `sms_2`, and so on: each address's column. */
function columnsOf({ addresses }: Person): string[] {
  return addresses.map(({ channel }, index) => {
    const earlier = addresses.slice(0, index).filter((other) => other.channel === channel).length;
    return earlier ? `${channel}_${earlier + 1}` : channel;
  });
}

/** A cell that a spreadsheet would take for a formula, as it does a phone number, gets a `'` that an import takes off. */
export function exportRecipients(business: Business, people: readonly Person[]): string {
  const addressColumns = [...new Set(people.flatMap(columnsOf))].sort();
  const rows = people.map((person) => {
    const { id, name, addresses, use, zone, quiet, groups, choices } = person;
    const own = columnsOf(person);
    return [
      ...[id, name, ...addressColumns.map((column) => addresses[own.indexOf(column)]?.to ?? '')],
      ...[own.join(' '), use, own.filter((_, index) => business.isStopped(addresses[index]!)).join(' ')],
      ...[zone ?? '', quiet ? `${quiet.from}-${quiet.to}` : '', groups.join(' ')],
      choices.map(({ offer, values }) => joinWords([offer, ...Object.values(values)])).join('; '),
    ];
  });
  const header = ['id', 'name', ...addressColumns, 'order', 'use', 'stopped', 'zone', 'quiet', 'groups', 'offers'];
  return stringify([header, ...rows], {
    bom: true,
    escape_formulas: true,
    record_delimiter: 'windows',
    quoted_match: /[\r\n]/,
  });
}
