import { expect, test } from 'vitest';
import { Exchanges } from './registry.ts';

const SOUND = `<exchange name="door">
  <message name="knock" direction="in" answer="opened">
    <field name="times" type="int" required="true"/>
  </message>
  <message name="opened" direction="out"/>
  <sequence><repeat><step message="knock"/></repeat></sequence>
</exchange>`;
const knock = () => undefined;
const owner = (service) => ({ service, fail() {} });

function refusalOf(description, handlers = { knock }, exchanges = new Exchanges()) {
  try {
    exchanges.register(owner('protocol.door'), { description, handlers });
  } catch ({ status, message, extras }) {
    expect(message).toContain(`line ${extras.line}, column ${extras.column}: `);
    return `${status} ${extras.line}:${extras.column} ${extras.problems[0].message}`;
  }
}

const bell = (name, message, after = '') => ({
  description: `<exchange name="${name}" ${after}><message name="${message}" direction="in"/>
    <sequence><step message="${message}"/></sequence></exchange>`,
  handlers: { [message]: knock },
});

test.each([
  [/exchange/g, 'exchnage', '1:2 <exchnage> cannot stand here. Did you mean <exchange>?'],
  [/repeat/g, 'repaet', '6:14 <repaet> cannot stand here. Did you mean <repeat>?'],
  ['</repeat>', '', '6:44 Malformed XML: </sequence> comes while <repeat>'],
  ['required', 'requierd', '3:36 <field> has no attribute requierd. Did you mean required?'],
  ['"true"', '"yes"', '3:36 "yes" is no truth value. Use true or false.'],
  ['"int"', '"integer"', '3:25 "integer" is no type. Did you mean int?'],
  [' direction="out"', '', '5:4 <message> needs direction. Add direction="...".'],
  ['"times"', '"id"', '3:12 The name id is taken.'],
  ['"times"', '"__proto__"', '3:12 "__proto__" is no name.'],
  ['name="opened"', 'name="knock"', '5:12 The name knock is taken.'],
  ['name="opened"', 'name="error"', '5:12 The name error is taken.'],
  ['answer="opened"', 'answer="opend"', '2:40 "opend" is no outgoing message of this exchange. Did you mean opened?'],
  ['"out"', '"out" answer="opened"', '5:42 Only an incoming message has an answer.'],
  ['message="knock"', 'message="knok"', '6:27 "knok" is no incoming message of this exchange. Did you mean knock?'],
  ['<step message="knock"/>', '', '6:14 <repeat> is empty.'],
  ['<step message="knock"/>', 'knock', '6:14 <repeat> takes no text.'],
  [/<sequence>.*/, '', '1:2 It does not say in what order'],
  [/<sequence>.*/, '$&\n$&', '7:2 An exchange has one <sequence>.'],
  ['<sequence>', '<message name="ring" direction="in"/>$&', '6:12 ring could never come.'],
  ['"door"', '"door" after="hall"', '1:23 There is no exchange "hall". List the service'],
  ['"door"', '"door" after="door"', '1:23 door would wait for itself'],
])('%s as %s is refused', (from, to, refusal) => {
  expect(refusalOf(SOUND.replace(from, to))).toContain(`400 ${refusal}`);
});

test('a description is read however it was saved', () => {
  expect(refusalOf(`\uFEFF<?xml version="1.0"?>\n<!-- A door -->\n${SOUND}`.replaceAll('\n', '\r\n'))).toBeUndefined();
});

test('the handlers are those of the incoming messages', () => {
  expect(refusalOf(SOUND, {})).toContain('2:12 knock has no handler.');
  expect(refusalOf(SOUND, { knok: knock })).toContain('"knok" is for no incoming message. Did you mean knock?');
});

test('a message and a name each have one owner, until it lets go', () => {
  const exchanges = new Exchanges();
  const first = exchanges.register(owner('protocol.bell'), bell('bell', 'knock'));
  expect(refusalOf(SOUND, { knock }, exchanges)).toContain('409 2:12 The message knock belongs to the exchange bell');
  first.dispose();
  const second = exchanges.register(owner('protocol.bell'), bell('door', 'ring'));
  expect(refusalOf(SOUND, { knock }, exchanges)).toContain('409 1:11 protocol.bell has an exchange door already.');
  second.dispose();
  expect(refusalOf(SOUND, { knock }, exchanges)).toBeUndefined();
});

test('exchanges cannot wait for each other, or for one that is misspelt', () => {
  const exchanges = new Exchanges();
  exchanges.register(owner('a'), bell('first', 'one'));
  exchanges.register(owner('a'), bell('second', 'two', 'after="first"'));
  expect(() => exchanges.register(owner('a'), bell('first', 'one', 'after="second"'))).toThrow('wait for itself');
  expect(() => exchanges.register(owner('a'), bell('third', 'three', 'after="secnod"'))).toThrow('mean second?');
});
