/** A reader's message names the choice that settles it as a flag. These say the same to someone who has a form. */
import type { FileQuestion } from '../api/index.ts';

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
};

/** At the very end, where no text of the file's own stands. */
const ADVICE = /([Gg])ive (?:another with )?--([a-z-]+)(?: (\S+)(?: or --\2 (\w+))?| with the name[a-z ]+)?\.$/;

export function withoutFlags(message: string): string {
  const [whole, initial, flag = ''] = ADVICE.exec(message) ?? [];
  const name = CHOICES[flag]?.[1];
  if (whole && name) return `${message.slice(0, -whole.length)}${initial === 'G' ? 'C' : 'c'}hoose ${name}.`;
  return message
    .replace(/with --preset (\w+)\.$/, 'as a log, of the kind $1.')
    .replace(/a --(pattern that it does\.)$/, 'a $1');
}

/** What to ask, if a choice would get a reader past the message that it stopped with. */
export function questionIn(message: string): FileQuestion | undefined {
  const [, , flag = '', one, other] = ADVICE.exec(message) ?? [];
  const choice = CHOICES[flag]?.[0];
  return choice && { text: withoutFlags(message), choice, answers: one && other ? [one, other] : [] };
}
