import { expect, test } from 'vitest';
import { changeInWords, changesOf, saveBefore, sentenceOf } from './audit-words.ts';

const entry = (call, input) => ({ position: 1, time: '', user: 'admin', call, input });

test.each([
  ['subscriptions.put', { id: 'hot', text: 'a' }, 'Saved the subscription hot'],
  ['businesses.delete', { name: 'shop' }, 'Deleted the business shop'],
  ['history.put', { topic: '$&/#' }, 'Saved the rule for the history of $&/#'],
  ['configuration.rollback', { version: 3 }, 'Rolled the configuration back to version 3'],
  ['gadgets.windUp', { name: 'x' }, 'Used “wind up” on the gadget x'],
])('%s is a sentence', (call, input, sentence) => expect(sentenceOf(entry(call, input))).toBe(sentence));

test('a save says what differs from the one before, unless the thing was deleted in between', () => {
  const save = (name, role) => entry('accounts.put', { name, role, publish: ['#'], ifRevision: role });
  const now = save('a', 'admin');
  const told = (...older) => changesOf(now, saveBefore(now, older)).map(changeInWords);
  expect(told(save('b', 'analyst'), save('a', 'operator'))).toEqual(['Role: from operator to admin']);
  expect(told(entry('accounts.delete', { name: 'a' }), save('a', 'operator'))).toEqual(['Role: admin', 'Publish: #']);
});
