import { expect, test } from 'vitest';
import { checkSubscription } from '../../engine/language/index.ts';
import risingPlugin from '../../examples/plugins/rising/index.js';
import { vocabulary } from '../../test/support/vocabulary.ts';
import { sentenceOf } from './sentence.ts';
import { RECIPES } from './recipes.ts';

const read = (text, words = vocabulary) =>
  sentenceOf(checkSubscription(text, words, { fallbackId: 's' }).subscription, words);

test('each recipe of the cookbook is read back in words', () => {
  expect(RECIPES.map(({ xml }) => read(xml))).toMatchInlineSnapshot(`
    [
      "For each machine, match when value is above 90 on plant/temp for 5 minutes, and not again until value is below 85; report its end too.",
      "For each level(2), match when no devices/+/beat arrives for 3 minutes.",
      "For each link, match when status changes on net/link 3 times within 10 minutes.",
      "For each number, match when orders/placed arrives, then no payments/received (where amount is at least order.amount) arrives, all within 30 minutes.",
      "For each ip, match when auth/failed (where it is false that cidr(ip, '10.0.0.0/8')) arrives 3 times within 5 minutes, then auth/accepted arrives, all within 10 minutes; tell desktop.",
      "For each ip, match when the number of different user values is at least 3 over the last 10 minutes of auth/failed.",
      "For each user, match when auth/accepted arrives, then auth/accepted arrives, all within 1 day, taking the newest of each, provided that distance(a.lat, a.lon, b.lat, b.lon) is above 900 * (b.$time - a.$time) / 3600000.",
      "For each service, match when the number of events is at least 4 and count(r WHERE status >= 500) / count(r) is above 0.25 over the last 5 minutes of web/request.",
      "For each device, match when value is above coalesce(lookup('limits', device, 'max'), 80) on plant/temp.",
      "For each service, match when no deploy/started arrives, then health/failed arrives, all within 10 minutes.",
      "For each symbol, match when stocks/quote arrives where abs(price - open) / open is at least 0.05; at most once a day.",
      "For each door, match when no door/badge arrives, then door/opened arrives where weekday($time, 'Europe/Paris') is above 5 or hour($time, 'Europe/Paris') is not from 8 to 18, all within 2 minutes.",
      "Match when the median of ms is above 300 over the last 5 minutes of web/request, tested every 5 minutes.",
      "For each room, match when only one of alarm/smoke and alarm/heat occurs within 2 minutes.",
      "For each level(2), match when window.value is 'open' and the latest power is above 0 on home/+/window and home/+/heater for 5 minutes; report its end too.",
      "For each host, match when load is above 8 on hosts/load, riding out dips shorter than 3 minutes; report its end too.",
      "For each labels.instance, match when status is 'firing' on an item of alerts on alertmanager; report its end too.",
      "For each number, match when orders/placed arrives where for some of items, price is above 500.",
      "For each instance, match when the growth a second of errors is above 5 over the last 5 minutes of metrics/web.",
      "For each $topic, match when abs(zscore(value)) is above 4 over the last 12 events of plant/+/temp.",
      "For each disk, match when the number of events is at least 3 and free + slope(free) * 4 * 3600 is below 0 over the last 1 hour of hosts/disk.",
      "For each meter, match when the sum of kwh is above 10 over the calendar day of meters/used in Europe/Berlin.",
      "For each visitor, match when the number of events is at least 3 and the number of events where page is '/paid' is 0 over web/view in a session, which ends after 30 minutes with none.",
      "For each symbol, match when these come in a row: stocks/quote, then 2 or more stocks/quote (where price is below price in the row before), then 1 or more stocks/quote (where price is above price in the row before), then stocks/quote (where price is at most price in the row before), all within 1 hour.",
      "For each device, match when lora/up arrives where bit(json(from_base64(payload)).status, 3).",
      "For each printer, match when print/done arrives where time(finished) - time(started) is above duration('5m'); time each event by Time, in Europe/Berlin.",
    ]
  `);
  expect(RECIPES.every(({ about, events }) => about && events.includes('topic'))).toBe(true);
  expect(RECIPES.flatMap(({ tables }) => tables)).toMatchObject([{ name: 'limits' }]);
});

test("nested parts are bracketed, and a plug-in's tag is told by its title", () => {
  expect(read('(a; b) | (c & d) [when c.v IN (1, 2) OR d.v IS NULL]')).toBe(
    'Match when (a arrives, then b arrives) or (c arrives and d arrives, in any order, provided that c.v is 1 or 2 or d.v is missing).',
  );
  expect(read('a ==> Notify { send [to desktop], send [to on-call] [after 15m] }')).toBe(
    'Match when a arrives; tell desktop and on-call after 15 minutes unless it is acknowledged.',
  );
  const rising = {
    name: 'rising',
    place: 'pattern',
    title: 'Rising',
    service: 'operator.rising',
    attributes: [{ name: 'times', type: 'count' }],
    children: { min: 1 },
  };
  expect(read('rising(a) [times 3]', { ...vocabulary, tags: [...vocabulary.tags, rising] })).toBe(
    'Match when “Rising” with times 3 holds of a.',
  );
});

test("an operator's sentence comes from its manifest", () => {
  expect(read('repeat(a; b) [times 2]')).toBe('Match when (a arrives, then b arrives) 2 times.');
  expect(read('silence(a | b) [for 1s]')).toBe('Match when (a arrives or b arrives) does not happen for 1 second.');
  const tags = [...vocabulary.tags, { ...risingPlugin[0].manifest.tags[0], service: 'operator.rising' }];
  expect(read("rising(a) [of length('{times}')] [times 1]", { ...vocabulary, tags })).toBe(
    "Match when length('{times}') rises 1 time in a row on a within 1 hour.",
  );
});
