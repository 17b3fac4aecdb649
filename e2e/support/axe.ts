import { createRequire } from 'node:module';
import { readFileSync } from 'node:fs';
import { expect, type Page } from '@playwright/test';

const SOURCE = readFileSync(createRequire(import.meta.url).resolve('axe-core/axe.min.js'), 'utf8');

/** Fails if axe finds any fault in the page as it is now. */
export async function expectAccessible(page: Page, check: typeof expect.soft = expect) {
  // Evaluated, since the content security policy refuses a script tag, and Electron cannot open axe's own helper page.
  if (!(await page.evaluate(() => 'axe' in window))) await page.evaluate(SOURCE);
  const faults = await page.evaluate(async () => {
    const finite = document.getAnimations().filter(({ effect }) => effect?.getComputedTiming().endTime !== Infinity);
    for (const animation of finite) animation.finish();
    const { axe } = window as unknown as { axe: typeof import('axe-core') };
    const { violations } = await axe.run({ resultTypes: ['violations'], preload: false });
    return violations.flatMap(({ id, nodes }) =>
      nodes.slice(0, 3).map(({ html, failureSummary }) => `${id}: ${html.slice(0, 200)}\n${failureSummary}`),
    );
  });
  check(faults, page.url()).toEqual([]);
}
