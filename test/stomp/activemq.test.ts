import { readFileSync } from 'node:fs';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { startActiveMq } from '../support/activemq.ts';
import { login, stompBroker } from './client.ts';

const pick = (...choices) => fc.constantFrom(...choices);
const spelt = (...parts) =>
  fc
    .tuple(...parts.map((part) => (typeof part === 'string' ? fc.constant(part) : part)))
    .map((words) => words.join(' '));
const integer = pick(-3, 0, 1, 2, 9, 10, 120);
const decimal = pick('-0.5', '0.0', '2.5', '9.0', '10.25', '1.2E2');
const WORDS = ['', 'a', 'ab', 'abc', 'AB', 'a_c', '10%', "it's", '부산'];
const word = pick(...WORDS).map((text) => `'${text.replaceAll("'", "''")}'`);
const order = pick('=', '<>', '<', '<=', '>', '>=');
const not = pick('', 'NOT', 'not');
const [whole, real, text] = [
  pick('i', 'j', 'JMSPriority', 'JMSTimestamp'),
  pick('i', 'd'),
  pick('s', 't', 'JMSType', 'JMSCorrelationID'),
];

const comparison = fc.oneof(
  spelt(whole, order, integer),
  spelt(integer, pick('<', '<=', '>', '>='), whole),
  spelt(real, order, decimal),
  spelt(whole, not, 'BETWEEN', integer, 'AND', integer),
  spelt(real, not, 'BETWEEN', decimal, 'AND', decimal),
  spelt('JMSPriority', pick('+', '-', '*', '/'), pick(1, 2, 4), pick('+', '-', '*'), integer, order, integer),
  spelt(text, pick('=', '<>'), word),
  spelt(text, not, 'IN (', word, ',', word, ')'),
  spelt(
    text,
    not,
    'LIKE',
    pick("'a%'", "'_'", "'%b_'", "'a_c'", "'%'", "'부_'", "'a!_c' ESCAPE '!'", "'%!%' ESCAPE '!'"),
  ),
  spelt(fc.oneof(real, text), 'IS', not, 'NULL'),
  spelt('b', pick('=', '<>'), pick('TRUE', 'FALSE')),
  spelt('JMSDeliveryMode', pick('=', '<>'), pick("'PERSISTENT'", "'NON_PERSISTENT'")),
);
const { selector } = fc.letrec((tie) => ({
  selector: fc.oneof(
    { maxDepth: 3 },
    comparison,
    spelt(tie('selector'), pick('AND', 'OR', 'and', 'or'), tie('selector')),
    spelt(not, '(', tie('selector'), ')'),
  ),
}));

const words = pick(...WORDS);
const headers = fc.record(
  {
    ...{
      i: integer,
      j: integer,
      d: decimal,
      s: words,
      t: words,
      b: fc.boolean(),
      type: words,
      'correlation-id': words,
    },
    ...{ priority: fc.nat(9), persistent: fc.boolean(), timestamp: pick(1, 9, 120) },
  },
  { requiredKeys: ['timestamp'] },
);

/** For each selector, the positions of the messages that it chose. Or else what went wrong. */
async function choose(port, selectors, messages) {
  const client = await login(port);
  const succeeds = async (command, headers, body?) => {
    client.write(command, { ...headers, receipt: 'r' }, body);
    return (await client.next(({ command }) => command !== 'MESSAGE')).command === 'RECEIPT';
  };
  try {
    for (const [id, selector] of selectors.entries())
      if (!(await succeeds('SUBSCRIBE', { id, destination: '/topic/t', selector }))) return 'refused';
    await client.subscribe('/topic/end', { id: 'end' });
    for (const [position, { headers, body }] of messages.entries()) {
      if (!(await succeeds('SEND', { ...headers, destination: '/topic/t', position }, body))) return 'fails';
    }
    await client.send('/topic/end');
    const chosen = selectors.map(() => []);
    for (let headers; ({ headers } = await client.next()).headers.subscription !== 'end';)
      chosen[headers.subscription].push(Number(headers.position));
    return chosen;
  } finally {
    client.write('DISCONNECT', { receipt: 'bye' });
    await client.next(({ headers }) => headers['receipt-id'] === 'bye').catch(() => {});
  }
}

function documented() {
  const [, section] = readFileSync('docs/reference/protocols.md', 'utf8').split('### Selectors');
  const [head, body] = section.split('```\n')[1].split('\n\n');
  const rows = [...section.matchAll(/^\| `(.+?)` +\| (yes|no|refused) +\| (\w+) /gm)].map((row) => row.slice(1));
  return { rows, message: { headers: Object.fromEntries(head.split('\n').map((line) => line.split(':'))), body } };
}

test('selectors choose the same messages as on ActiveMQ, but for the differences in the manual', async (context) => {
  const ports = [(await startActiveMq(context)).port, (await stompBroker()).port].reverse();
  const { numRuns } = fc.readConfigureGlobal();
  const selectors = fc.sample(selector, numRuns);
  const messages = fc.sample(headers, 60).map((headers) => ({ headers, body: '' }));
  const [ours, theirs] = await Promise.all(ports.map((port) => choose(port, selectors, messages)));
  const labelled = (chosen) => selectors.map((text, index) => `${text}: ${chosen[index]}`);
  expect(labelled(ours)).toEqual(labelled(theirs));
  expect(ours.filter(({ length }) => length > 0 && length < messages.length).length).toBeGreaterThan(
    selectors.length / 2,
  );

  const { rows, message } = documented();
  const found = [];
  for (const [text] of rows) {
    const results = await Promise.all(ports.map((port) => choose(port, [text], [message])));
    found.push([
      text,
      ...results.map((result) => (typeof result === 'string' ? result : result[0].length ? 'yes' : 'no')),
    ]);
  }
  expect(found).toEqual(rows);
  expect(rows.length).toBeGreaterThan(10);
});
