/** Not a test of the suite: scripts/screenshots.js runs it, to picture a real broker that is fed made-up events. */
import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { expectAccessible } from './support/axe.ts';
import { coveredControls } from './support/console.ts';
import { SMALL, WINDOW, expect, test } from './support/fixtures.ts';

/** `wanted` names the pictures to keep. Without it, every scene is pictured at three sizes, and checked with axe. */
const { folder, wanted } = JSON.parse(process.env.TOCSIN_SCREENSHOTS!) as { folder: string; wanted?: string[] };
const SIZES = wanted ? [WINDOW] : [SMALL, WINDOW, { width: 1920, height: 1080 }];
/** For the scenes that say `onPhone`. */
const PHONE = { width: 360, height: 740 };

for (const file of readdirSync(join(import.meta.dirname, 'scenes'))) {
  test(file.replace('.ts', ''), async ({ page, http }) => {
    test.setTimeout(300_000);
    const { scenes, end } = await import(`./scenes/${file}`);
    for (const { name, show, onPhone } of scenes) {
      for (const size of onPhone && !wanted ? [...SIZES, PHONE] : SIZES) {
        await page.setViewportSize(size);
        await show(page, http);
        await page.mouse.move(36, 20);
        if (wanted && !wanted.includes(name)) continue;
        // A lookup table may have any number of columns, and so scrolls sideways.
        if (size === SMALL && name !== 'tables') expect.soft(await coveredControls(page), name).toEqual([]);
        for (const colorScheme of ['dark', 'light'] as const) {
          await page.emulateMedia({ colorScheme });
          await expect(page.locator('html')).toHaveCSS('color-scheme', colorScheme);
          // Monaco and the charts draw themselves a moment after a change of theme.
          await page.evaluate(() => new Promise((done) => requestAnimationFrame(() => setTimeout(done, 300))));
          const suffix = `${size === WINDOW ? '' : size === PHONE ? '-phone' : size === SMALL ? '-small' : '-large'}${colorScheme === 'dark' ? '-dark' : ''}`;
          await page.screenshot({ path: join(folder, `${name}${suffix}.png`), animations: 'disabled' });
          if (!wanted && size !== SMALL && size.width <= WINDOW.width) await expectAccessible(page, expect.soft);
        }
      }
    }
    await end?.();
  });
}
