/** What one desk has others do. */
import type { Trouble } from '../alarms/alarms.ts';
import type { Alerting } from './alerting.ts';
import { errand } from './desks.ts';
import { holdersOf } from './handovers.ts';

export const wakeParked = errand('wake parked', ({ outbox }: Alerting, _input: null) => outbox.wakeParked());

export const wakeFor = errand('wake for', ({ outbox }: Alerting, [business, recipient]: [string, string]) =>
  outbox.wakeFor(business, recipient),
);

export const raiseTrouble = errand('trouble', ({ alarms }: Alerting, trouble: Trouble) => alarms.trouble(...trouble));

export const forgetBusiness = errand(
  'forget business',
  ({ alerts, told, deliveries, store }: Alerting, name: string) => {
    for (const table of [alerts, told, deliveries]) table.forget(name);
    store.clear(holdersOf(name));
    store.wipe();
  },
);
