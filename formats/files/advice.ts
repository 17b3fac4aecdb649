/** A reader gives the choice that would settle a matter as data. This words it for whoever must make the choice. */
import { InputError } from '../../engine/contracts/index.ts';
import type { Advice, Choice, FileQuestion } from './choices.ts';
import { formatRemark, type Message, type Remark } from './record.ts';

/** What the user has: a command line, a form, a collector's settings, or nothing but the file to edit. */
export type Wording = 'flags' | 'form' | 'settings' | 'edits';

/** `edit` is what to change in the file in place of the choice. */
const CHOICES: Record<Choice, { flag: string; label: string; setting?: string; edit?: string }> = {
  topic: { flag: '--topic', label: 'the topic' },
  time: { flag: '--time', label: 'the field that holds the time' },
  dateOrder: { flag: '--date-order', label: 'the order of dates' },
  timeFormat: { flag: '--time-format', label: 'the format of times' },
  decimal: {
    flag: '--decimal',
    label: 'the decimal mark',
    setting: 'decimal',
    edit: 'write it with no mark between thousands, or add a 0 to its decimals',
  },
  encoding: { flag: '--encoding', label: 'the encoding', setting: 'encoding', edit: 'save the file as UTF-8' },
  headerLine: { flag: '--header-line', label: "the header's line", edit: 'delete the lines above the header' },
  sheet: { flag: '--sheet', label: 'the sheet', edit: 'save it as a file of its own' },
  year: { flag: '--year', label: 'the year' },
  date: { flag: '--date', label: 'the date' },
  pattern: { flag: '--pattern', label: 'a pattern' },
};

function phrase(advice: Advice, wording: Wording): string {
  const hasOptions = wording === 'flags' || wording === 'settings';
  if ('preset' in advice)
    return hasOptions ? `with --preset ${advice.preset}` : `as a log, of the kind ${advice.preset}`;
  const { choice, answers, value, qualifier, isAnother } = advice;
  const { flag, label, setting, edit } = CHOICES[choice];
  if (qualifier) return `give ${hasOptions ? `a ${flag}` : label} ${qualifier}`;
  if (!hasOptions) return wording === 'edits' && edit ? edit : `choose ${label}`;
  const option = wording === 'settings' && setting ? `the setting ${setting}` : flag;
  if (answers?.length) return `give ${answers.map((answer) => `${option} ${answer}`).join(' or ')}`;
  return `give ${isAnother ? 'another with ' : ''}${option}${value ? ` with ${value}` : ''}`;
}

function join(lead: string, advice: Advice, wording: Wording): string {
  const text = phrase(advice, wording);
  return `${lead} ${lead.endsWith('.') ? text[0]!.toUpperCase() + text.slice(1) : text}.`;
}

/** A message that ends in advice, worded for the command line. `lead` is a whole sentence, or the start of one. */
export function advise(lead: string, advice: Advice): Message {
  return { message: join(lead, advice, 'flags'), cause: { lead, advice } };
}

export function reword<Said extends Message>(said: Said, wording: Wording): Said {
  return said.cause ? { ...said, message: join(said.cause.lead, said.cause.advice, wording) } : said;
}

/** A reader has stopped. The remark says where, and which choice would get it further, if any would. */
export class ReadError extends InputError {
  constructor(
    readonly remark: Remark,
    extras?: InputError['extras'],
  ) {
    super(formatRemark(remark), extras);
  }
}

export function rewordError(error: unknown, wording: Wording): unknown {
  return error instanceof ReadError ? new ReadError(reword(error.remark, wording), error.extras) : error;
}

export function withEditsIfRefused<Result>(reading: Promise<Result>): Promise<Result> {
  return reading.catch((error: unknown) => {
    throw rewordError(error, 'edits');
  });
}

/** What to ask, if a choice would get a reader past the error that it stopped with. */
export function questionIn(error: unknown): FileQuestion | undefined {
  if (!(error instanceof ReadError)) return undefined;
  const advice = error.remark.cause?.advice;
  if (!advice || 'preset' in advice) return undefined;
  return { text: formatRemark(reword(error.remark, 'form')), choice: advice.choice, answers: advice.answers ?? [] };
}
