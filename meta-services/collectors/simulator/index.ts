import { defineService, every, z } from '../../../sdk/internal.ts';
import { factory } from './factory.ts';
import { logins } from './logins.ts';
import { Random } from './random.ts';
import { stocks } from './stocks.ts';

const SCENARIOS = { factory, logins, stocks };
const NAMES = Object.keys(SCENARIOS) as (keyof typeof SCENARIOS)[];
const SHORTEST_TICK = 20;

export const simulatorCollector = defineService({
  manifest: {
    kind: 'collector',
    name: 'simulator',
    version: '1.0.0',
    summary: 'Makes up events from a factory, a login service and a stock feed, to try patterns on',
    runtimes: ['node'],
    startsStopped: true,
    settings: z.strictObject({
      scenarios: z.array(z.enum(NAMES)).min(1).default(NAMES).describe('What it makes up events of'),
      rate: z.number().min(0.01).max(1000).default(1).describe('Simulated seconds in each real one'),
      seed: z.int().default(1).describe('The same seed gives the same events'),
    }),
  },
  start(context) {
    const { scenarios, rate, seed } = context.settings;
    const secondsPerTick = Math.ceil((SHORTEST_TICK * rate) / 1000);
    const refused = context.counter('refused_events', 'Simulated events that the broker did not take');

    for (const name of new Set(scenarios)) {
      const session = context.own(context.broker.openSession({ source: `simulator:${name}`, simulated: true }));
      // Each has its own numbers, so that it tells the same story whichever others run.
      const nextSecond = SCENARIOS[name](new Random(seed));
      const tick = (): void => {
        for (const { topic, data } of Array.from({ length: secondsPerTick }, nextSecond).flat()) {
          try {
            session.publish({ topic: `simulated/${name}/${topic}`, data })?.catch(() => refused.add());
          } catch {
            refused.add();
          }
        }
      };
      context.own(every(context.clock, (secondsPerTick * 1000) / rate, tick));
    }
  },
});
