import ipaddr from 'ipaddr.js';
import { toText } from '../value-text.ts';
import { UntypedText, asNumber, asText } from '../value.ts';
import { quote } from '../words.ts';
import { attempt, rememberLast, type Functions, type LanguageFunction } from './function.ts';
import { OF_NUMBERS } from './number-functions.ts';
import { OF_SEARCHES } from './search-functions.ts';
import { OF_TEXTS } from './text-functions.ts';
import { OF_TIMES } from './time-functions.ts';

const OTHERS: Functions = {
  coalesce: {
    usage: 'coalesce(value, value, ...)',
    summary: 'The first value that is not NULL',
    takes: [1, 64],
    make: () => (args) => args.find((value) => value !== null) ?? null,
  },
  level: {
    usage: 'level(n)',
    summary: "The topic's nth level, from 1",
    takes: [1, 1],
    fault: ([n]) => (typeof n === 'number' && n < 1 ? 'Levels count from 1. Write level(1) for the first.' : undefined),
    make: () => (args, event) => {
      const level = event?.topic.split('/')[Number(asNumber(args[0]!)) - 1];
      return level === undefined ? null : new UntypedText(level);
    },
  },
  cidr: {
    usage: "cidr(address, '10.0.0.0/8')",
    summary: 'Whether the IP address lies in the range',
    takes: [2, 2],
    fault: ([, range]) =>
      typeof range === 'string' && !ipaddr.isValidCIDR(range)
        ? `${quote(range)} is not an address range. Write one such as '10.0.0.0/8' or 'fd00::/8'.`
        : undefined,
    make(_environment, giveUp) {
      const rangeOf = rememberLast((text) => ipaddr.parseCIDR(text));
      return ([value = null, rangeText]) => {
        const range = rangeOf(rangeText);
        if (!range && rangeText !== null) return giveUp('its range is not one such as 10.0.0.0/8');
        if (value === null || !range) return null;
        const address = attempt(() => ipaddr.process(asText(value) ?? ''));
        return address?.kind() === range[0].kind() && address.match(range);
      };
    },
  },
  lookup: {
    usage: "lookup('table', key, 'column')",
    summary: 'A cell of a lookup table',
    takes: [3, 3],
    make:
      ({ tables }, giveUp) =>
      (args) => {
        if (args.includes(null)) return null;
        const [table, key, column] = args.map(toText) as [string, string, string];
        const cell = tables?.lookup(table, key, column) ?? null;
        if (cell !== null) return cell;
        const columns = tables?.columnsOf(table);
        if (!columns) return giveUp('there is no such table');
        const wanted = column.toLowerCase();
        return columns.some((each) => each.toLowerCase() === wanted) ? null : giveUp('its table has no such column');
      },
  },
};

export const FUNCTIONS: ReadonlyMap<string, LanguageFunction> = new Map(
  Object.entries({ ...OF_NUMBERS, ...OF_TEXTS, ...OF_SEARCHES, ...OF_TIMES, ...OTHERS }),
);

/** What is written like a call, but reads its argument elsewhere than in the event. */
export const FORMS = {
  any: { usage: 'any(items, price > 50)', summary: 'Whether an item of the list meets the test' },
  all: { usage: 'all(items, price > 50)', summary: 'Whether every item of the list meets the test' },
  prev: { usage: 'prev(x) or prev(x, n)', summary: 'In a <run>: the value in the row before, or n before' },
};
