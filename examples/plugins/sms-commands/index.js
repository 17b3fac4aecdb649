import { InputError, defineService, toText } from 'tocsin/sdk';

const manifest = (name, summary) => ({ kind: 'handler', name, version: '1.0.0', summary, runtimes: ['node'] });

// A message is JSON, such as {"from": "+12025550117", "text": "BALANCE"}.
export default [
  defineService({
    manifest: manifest('check-account', "Turns away a sender who is not in the lookup table 'accounts'"),
    start: ({ broker }) => ({
      handle(event, { reply }) {
        const from = event.field('from');
        if (from === null) throw new InputError('The message has no field "from".');
        const balance = broker.tables.lookup('accounts', toText(from), 'balance');
        if (balance !== null) return event.with({ headers: { ...event.headers, balance: toText(balance) } });
        reply({ data: { to: toText(from), text: 'This number has no account.' } });
        return null;
      },
    }),
  }),

  defineService({
    manifest: manifest('answer-command', 'Answers BALANCE, and passes every message on'),
    start: () => ({
      handle(event, { reply }) {
        if (toText(event.field('text')).trim().toUpperCase() !== 'BALANCE') return;
        reply({
          data: { to: toText(event.field('from')), text: `Your balance is ${toText(event.field('balance'))}.` },
        });
      },
    }),
  }),
];
