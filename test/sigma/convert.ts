import { stringify } from 'yaml';
import { checkSubscription, formatProblem } from '../../engine/language/index.ts';
import { convertSigma } from '../../formats/sigma/index.ts';
import { backtest } from '../support/backtest.ts';
import { vocabulary } from '../support/vocabulary.ts';

const fileOf = (name, content) => ({
  name,
  bytes: Buffer.from(
    typeof content === 'string'
      ? content
      : [content]
          .flat()
          .map((each) => stringify(each, { blockQuote: false }))
          .join('---\n'),
  ),
});

/** Each of `rules` and `mapping` is YAML, or the data of one or more documents. */
export function convert(rules, { mapping = undefined, ...options } = {}) {
  const { refusals, ...rest } = convertSigma([fileOf('r.yml', rules)], {
    topic: 't',
    mappings: mapping && [fileOf('m.yml', mapping)],
    check: (xml) => checkSubscription(xml, vocabulary).problems,
    ...options,
  });
  return { ...rest, refusals: refusals.map(({ problem, file }) => formatProblem(problem, file)) };
}

export const ruleOf = (search, more = {}) => ({ title: 'R', detection: { s: search, condition: 's' }, ...more });

/** The matches of the converted rules. Each event is a second after the last, unless it says when it is `at`. */
export async function run(rules, events, options = {}) {
  const { subscriptions, refusals } = convert(rules, options);
  if (refusals.length) throw new Error(refusals.join('\n'));
  const rows = events.map((event, n) => ({ id: `${n}`, topic: 't', time: 1000 * (event.at ?? n), ...event }));
  return (
    await backtest(
      subscriptions.map(({ xml }) => xml),
      rows,
      { until: 1e7 },
    )
  ).matches;
}

/** The positions of the events that complete a match. */
export const matching = async (...args: Parameters<typeof run>) =>
  (await run(...args)).map(({ events }) => Number(events.at(-1).id));
