/** A reader's message names the choice that settles it as a flag. These say the same to someone who has a form, or neither. */
import { InputError } from '../../engine/contracts/index.ts';
import type { FileQuestion } from './choices.ts';

const CHOICES: Record<string, [FileQuestion['choice'], string]> = {
  topic: ['topic', 'the topic'],
  time: ['time', 'the field that holds the time'],
  'date-order': ['dateOrder', 'the order of dates'],
  'time-format': ['timeFormat', 'the format of times'],
  decimal: ['decimal', 'the decimal mark'],
  encoding: ['encoding', 'the encoding'],
  'header-line': ['headerLine', "the header's line"],
  sheet: ['sheet', 'the sheet'],
  year: ['year', 'the year'],
  date: ['date', 'the date'],
  pattern: ['pattern', 'a pattern'],
};

/** What to change in the file, in place of a choice. */
const EDITS: Record<string, string> = {
  decimal: 'write it with no mark between thousands, or add a 0 to its decimals',
  encoding: 'save the file as UTF-8',
  'header-line': 'delete the lines above the header',
  sheet: 'save it as a file of its own',
};

/** At the very end, where no text of the file's own stands. */
const ADVICE = /([Gg])ive (?:another with )?--([a-z-]+)(?: (\S+(?: or --\2 \w+)*)| with the [a-z ]+)?\.$/;

export function withoutFlags(message: string): string {
  const [whole, initial, flag = ''] = ADVICE.exec(message) ?? [];
  const name = CHOICES[flag]?.[1];
  if (whole && name) return `${message.slice(0, -whole.length)}${initial === 'G' ? 'C' : 'c'}hoose ${name}.`;
  return message
    .replace(/with --preset (\w+)\.$/, 'as a log, of the kind $1.')
    .replace(/a --(pattern that it does\.)$/, 'a $1');
}

export function withEdits(message: string): string {
  const [whole, initial, flag = ''] = ADVICE.exec(message) ?? [];
  const edit = EDITS[flag];
  if (!whole || !edit) return withoutFlags(message);
  return `${message.slice(0, -whole.length)}${initial === 'G' ? edit[0]!.toUpperCase() : edit[0]}${edit.slice(1)}.`;
}

export function withEditsIfRefused<Result>(reading: Promise<Result>): Promise<Result> {
  return reading.catch((error: unknown) => {
    throw error instanceof InputError ? new InputError(withEdits(error.message), error.extras) : error;
  });
}

/** What to ask, if a choice would get a reader past the message that it stopped with. */
export function questionIn(message: string): FileQuestion | undefined {
  const [, , flag = '', values = ''] = ADVICE.exec(message) ?? [];
  const choice = CHOICES[flag]?.[0];
  const answers = values.split(` or --${flag} `);
  return choice && { text: withoutFlags(message), choice, answers: answers.length > 1 ? answers : [] };
}
