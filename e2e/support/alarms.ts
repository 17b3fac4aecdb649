import type { Page } from '@playwright/test';
import type { httpOf } from './fixtures.ts';

export const OVERHEAT = `<subscription by="press">
  <state when="value > 90"><event topic="presses/temp"/></state>
  <notify when="value > 110" severity="critical" title="{{ key }} is too hot"/>
  <notify when="value &lt;= 110" title="{{ key }} is warm"/>
</subscription>`;

export const heat = (http: ReturnType<typeof httpOf>, press: string, value: number) =>
  http.publish('presses/temp', { press, value });

/** Those that are drawn, of the subscription above. */
export const alarmRows = (page: Page) =>
  page.getByRole('list', { name: 'Alarms, worst first' }).getByRole('listitem').filter({ hasText: 'overheat' });
