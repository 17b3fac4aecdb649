import { expect, test } from 'vitest';
import { ReadError, advise, questionIn, reword } from './advice.ts';

test.for([
  [
    'It is open.',
    { choice: 'decimal', answers: ['point', 'comma'] },
    'Give --decimal point or --decimal comma.',
    'Choose the decimal mark.',
    'Give the setting decimal point or the setting decimal comma.',
    'Write it with no mark between thousands, or add a 0 to its decimals.',
  ],
  ['Mend it, or', { choice: 'topic', isAnother: true }, 'give another with --topic.', 'choose the topic.'],
  ['No date.', { choice: 'date', value: 'the day' }, 'Give --date with the day.', 'Choose the date.'],
  [
    'No fit.',
    { choice: 'pattern', qualifier: 'that does' },
    'Give a --pattern that does.',
    'Give a pattern that does.',
  ],
  ['It is read', { preset: 'syslog' }, 'with --preset syslog.', 'as a log, of the kind syslog.'],
])('advice after %j is worded for each kind of user', ([lead, advice, flags, form, settings = flags, edits = form]) => {
  for (const [wording, text] of Object.entries({ flags, form, settings, edits }))
    expect(reword(advise(lead, advice), wording).message).toBe(`${lead} ${text}`);
});

test('a text that only looks like advice asks nothing', () => {
  expect(questionIn(new ReadError({ file: 'a.csv', message: 'Give --topic.' }))).toBeUndefined();
});
