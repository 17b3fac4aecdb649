/** Made-up events, and a pattern for each kind. All of it is under `simulated`, which labels it and lets it be removed. */
import { SIMULATED_TOPICS } from '../../sdk/api/index.ts';
import { call, change } from '../connection/calls.ts';
import { toast } from '../ui/toast.ts';

export const SIMULATOR = 'collector.simulator';

export const EXAMPLES = {
  factory: {
    title: 'A factory',
    story: 'Four presses. Now and then one overheats.',
    id: 'simulated-overheat',
    by: 'machine',
    pattern: `<state when="value > 90" for="5s" until="value &lt; 85">
    <event topic="simulated/factory/temperature"/>
  </state>`,
    field: '<field name="degrees" value="value"/>',
  },
  logins: {
    title: 'A login service',
    story: 'Five failed logins, then a success, from one address.',
    id: 'simulated-break-in',
    by: 'ip',
    pattern: `<seq within="10m">
    <repeat times="5" within="1m">
      <event topic="simulated/logins/failed" as="miss"/>
    </repeat>
    <event topic="simulated/logins/accepted" as="hit"/>
  </seq>`,
    field: '<field name="user" value="hit.user"/>',
  },
  stocks: {
    title: 'A stock feed',
    story: 'A share moves 5% from its opening price.',
    id: 'simulated-price-move',
    by: 'symbol',
    pattern: `<state when="abs(change) >= 5" until="abs(change) &lt; 3">
    <event topic="simulated/stocks/trade"/>
  </state>`,
    field: '<field name="change" value="change"/>',
  },
};

export type ExampleName = keyof typeof EXAMPLES;

export async function addExample(name: ExampleName): Promise<void> {
  const { id, by, pattern, field } = EXAMPLES[name];
  const text = `<subscription id="${id}" by="${by}">
  ${pattern}
  <notify topic="${SIMULATED_TOPICS}alerts/${name}">
    ${field}
  </notify>
</subscription>
`;
  const stored = new Set((await call('subscriptions.list', {})).map((each) => each.id));
  // One that is there may have been edited since it was added.
  if (stored.has(id)) await change('subscriptions.resume', { id });
  else await change('subscriptions.put', { id, text, paused: false, ifRevision: null });
  stored.add(id);
  const scenarios = Object.keys(EXAMPLES).filter((each) => stored.has(EXAMPLES[each as ExampleName].id));
  const { values, revision } = await call('settings.get', { id: SIMULATOR });
  await change('settings.put', { id: SIMULATOR, values: { ...values, scenarios }, ifRevision: revision });
  await change('services.start', { id: SIMULATOR });
}

/** Patterns that the user has drawn on the made-up topics are theirs, and stay. */
export async function removeExamples(): Promise<void> {
  await change('services.stop', { id: SIMULATOR });
  const own = Object.values(EXAMPLES).map(({ id }) => id);
  for (const { id, revision } of await call('subscriptions.list', {}))
    if (own.includes(id)) await change('subscriptions.delete', { id, ifRevision: revision });
  const { revision } = await call('settings.get', { id: SIMULATOR });
  await change('settings.put', { id: SIMULATOR, values: {}, ifRevision: revision });
  await change('topics.forget', { topic: `${SIMULATED_TOPICS}#` });
  toast({ kind: 'done', title: 'The simulated examples are gone' });
}
