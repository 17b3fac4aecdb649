/** Recipients from a file. Imported lazily, with the file readers. */
import { setImmediate as nextTurn } from 'node:timers/promises';
import { reword, withEditsIfRefused } from '../../../../formats/files/advice.ts';
import { isTotalLabel } from '../../../../formats/files/margins.ts';
import { formatRemark, type Remark } from '../../../../formats/files/record.ts';
import { readRecords } from '../../../../formats/files/records.ts';
import {
  InputError,
  TocsinError,
  isRecord,
  listWords,
  plural,
  quote,
  toText,
  type Data,
  type Output,
} from '../../../../sdk/internal.ts';
import type { Business } from '../people/business.ts';
import { FIELDS, SYNONYMS, meaningOf, readRow } from '../people/csv-row.ts';
import type { Alerting } from '../outbox/alerting.ts';
import type { Cause } from '../people/people.ts';
import { addressKey, type Destination, type Person } from '../people/person.ts';

const MAX_FAULTS = 10;
const MAX_REMARKS = 50;
/** Rows in one turn, so that events still flow during a large import. */
const SLICE = 1000;
const FILE = 'recipients';

interface Row {
  line: number;
  old: Person | undefined;
  person: Person;
  stopped: Destination[];
}

/** Takes off what an export put before a formula's first character. */
const cellOf = (value: Data): string =>
  (value === null ? '' : Array.isArray(value) ? value.map(toText).join(' ') : toText(value))
    .trim()
    .replace(/^'(?=[=+\-@\t\r＝＋－＠])/, '');

class RecipientReader {
  readonly rows = new Map<string, Row>();
  readonly remarks: string[] = [];
  private readonly faults: { line: number | undefined; message: string }[] = [];
  private readonly meanings = new Map<string, string | undefined>();
  private readonly spellings = new Map<string, string>();
  private readonly madeWhole = new Set<string>();
  private readonly channels: string[];

  constructor(
    private readonly alerting: Alerting,
    private readonly business: Business,
  ) {
    this.channels = alerting.channels.names;
  }

  async read(bytes: Uint8Array): Promise<void> {
    const stems = [...FIELDS, ...this.channels, ...SYNONYMS.keys()].flatMap((word) => [
      word,
      word.replaceAll('_', ' '),
      word.replaceAll('_', '-'),
    ]);
    const options = {
      purpose: 'rows' as const,
      knownColumns: stems,
      textColumns: 'all' as const,
      onRemark: (remark: Remark) =>
        remark.bad ? this.fault(remark.line, remark.message) : this.remark(formatRemark(reword(remark, 'edits'))),
      onColumns: (names: readonly string[]) => names.forEach((name) => this.meaningOf(name)),
    };
    let count = 0;
    for await (const batch of readRecords({ name: FILE, bytes }, options)) {
      for (const { line, data } of batch) {
        if (this.faults.length < MAX_FAULTS) this.take(line, data);
        if (++count % SLICE === 0) await nextTurn();
      }
      if (this.faults.length >= MAX_FAULTS || count > this.business.recipients.spec.max) break;
    }
    const known = [...this.meanings.values()].filter((meaning) => meaning !== undefined);
    if (!known.some((meaning) => meaning === 'id' || !FIELDS.includes(meaning)))
      throw new InputError(
        `${this.meanings.size ? 'No column says who a row is' : 'The file has no columns'}. Head one id, or name it for a channel: ${listWords(this.channels)}.`,
      );
    if (!this.faults.length) return;
    const lines = this.faults
      .slice(0, MAX_FAULTS)
      .map(({ line, message }) => (line === undefined ? message : `Line ${line}: ${message}`));
    throw new InputError(`Nothing was imported.\n${lines.join('\n')}`, { line: this.faults[0]!.line });
  }

  private take(line: number, data: Data): void {
    const { business, alerting } = this;
    try {
      if (!isRecord(data)) throw new InputError('It is one value, not a row with named columns.');
      const cells = new Map<string, string>();
      for (const [header, value] of Object.entries(data)) {
        const meaning = this.meaningOf(this.firstSpelling(header, data));
        if (meaning) cells.set(meaning, this.wholeAgain(line, meaning, cellOf(value)));
      }
      if (![...cells.values()].some(Boolean)) return;
      if (this.isTotals(Object.values(data).map(cellOf)))
        return this.remark(`Line ${line} is skipped as a row of totals.`);
      const { change, stopped } = readRow(business, cells, (address) => alerting.channels.read(address));
      const earlier = this.rows.get(change.id);
      const old = business.recipients.find(change.id);
      // A file is never an admin's word for an address: it may be an export of what recipients put in.
      const person = alerting.people.draft(business, change);
      if (!earlier) this.rows.set(change.id, { line, old, person, stopped });
      else if (JSON.stringify(earlier.person) !== JSON.stringify(person))
        throw new InputError(`Line ${earlier.line} has ${quote(change.id)} too, and says something else. Remove one.`);
    } catch (error) {
      if (!(error instanceof TocsinError)) throw error;
      this.fault(line, error.message);
    }
  }

  /** A label and counts. Nobody can be reached at a number so short. */
  private isTotals(cells: string[]): boolean {
    const [label = '', ...rest] = cells.filter(Boolean);
    const isCount = (cell: string): boolean => /^-?\d{1,6}$|^-?\d[\d,.]*[,.]\d+$/.test(cell);
    return isTotalLabel(label) && rest.every(isCount) && !this.business.recipients.find(label);
  }

  /** A program that took a column of ids or telephone numbers for measurements writes 1001 as 1001.0. */
  private wholeAgain(line: number, meaning: string, cell: string): string {
    if (!/^\d+\.0$/.test(cell) || meaning === 'name' || this.business.recipients.find(cell)) return cell;
    const whole = cell.slice(0, -2);
    if (!this.madeWhole.has(meaning))
      this.remark(`Line ${line}: ${quote(cell)} is read as ${whole}, and likewise below.`);
    this.madeWhole.add(meaning);
    return whole;
  }

  /** JSON records may each spell a name in their own letter case. */
  private firstSpelling(header: string, row: object): string {
    const folded = header.toLowerCase();
    const first = this.spellings.get(folded);
    if (first === undefined) this.spellings.set(folded, header);
    return first === undefined || Object.hasOwn(row, first) ? header : first;
  }

  private meaningOf(header: string): string | undefined {
    if (this.meanings.has(header)) return this.meanings.get(header);
    const taken = (meaning: string): boolean => [...this.meanings.values()].includes(meaning);
    const first = meaningOf(header, this.channels);
    let meaning = first;
    // "Phone" beside "Mobile" is a second address.
    for (let n = 2; meaning && taken(meaning); n++)
      meaning = FIELDS.includes(meaning) ? undefined : `${first!.replace(/_\d+$/, '')}_${n}`;
    if (!meaning) this.remark(`The column ${quote(header)} is left out.`);
    this.meanings.set(header, meaning);
    return meaning;
  }

  private fault(line: number | undefined, message: string): void {
    this.faults.push({ line, message });
  }

  private remark(text: string): void {
    if (this.remarks.length < MAX_REMARKS) this.remarks.push(text);
  }
}

export async function importRecipients(
  alerting: Alerting,
  business: Business,
  {
    bytes,
    replace,
    dryRun,
    vet,
  }: {
    bytes: Uint8Array;
    replace: boolean;
    dryRun: boolean;
    vet: (change: Pick<Person, 'id'> & Partial<Person>) => void;
  },
  cause: Cause,
): Promise<Output<'recipients.import'>> {
  const { people, store } = alerting;
  const reader = new RecipientReader(alerting, business);
  await withEditsIfRefused(reader.read(bytes));
  const { rows, remarks } = reader;
  if (replace && !rows.size)
    throw new InputError('The file has no recipients, so replace would remove them all. Give it at least one.');
  const clash = [...rows.values()].flatMap(({ person }) => person.groups).find((group) => rows.has(group));
  if (clash !== undefined)
    throw new InputError(`Nothing was imported. ${quote(clash)} is both a recipient and a group. Rename one.`);
  const leaving = replace ? business.recipients.keys.filter((id) => !rows.has(id)) : [];
  const changing = [...rows.values()].filter(
    ({ old, person, stopped }) =>
      JSON.stringify(old) !== JSON.stringify(person) || stopped.some((each) => !business.isStopped(each)),
  );
  for (const id of leaving) vet({ id });
  for (const { person } of changing) vet(person);
  const added = changing.filter(({ old }) => !old).length;
  business.recipients.refuseUnlessRoom(added - leaving.length);
  business.groups.refuseUnlessRoom(
    new Set(changing.flatMap(({ person }) => person.groups.filter((name) => !business.groups.find(name)))).size,
  );
  const shared =
    changing.length -
    new Set(changing.map(({ person }) => (person.addresses[0] ? addressKey(person.addresses[0]) : person.id))).size;
  if (shared) remarks.push(`${plural(shared, 'row has', 'rows have')} the same first address as another.`);

  const steps = [
    ...leaving.map((id) => () => void (business.recipients.find(id) && people.remove(business, id, cause))),
    ...changing.map(({ old, person, stopped }) => () => {
      // Whoever changed it since the row was read, such as the recipient, knew better than the file.
      if (
        business.recipients.find(person.id) === old &&
        person.choices.every(({ offer }) => business.offers.has(offer))
      )
        people.save(business, person, cause);
      else remarks.push(`${quote(person.id)} was changed meanwhile, and is left as it is.`);
      for (const address of stopped) people.setStopped(business, address, true, cause);
    }),
  ];
  for (const [index, step] of dryRun ? [] : steps.entries()) {
    step();
    if ((index + 1) % SLICE === 0) await store.saved();
  }
  return {
    added,
    changed: changing.length - added,
    unchanged: rows.size - changing.length,
    removed: leaving.length,
    remarks: remarks.slice(0, MAX_REMARKS),
  };
}
