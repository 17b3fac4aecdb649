/** The things that a user does in the console, by what they see. */
import { expect, type Locator, type Page } from '@playwright/test';

export const region = (page: Page, name: string) => page.getByRole('region', { name, exact: true });
export const button = (within: Page | Locator, name: string) => within.getByRole('button', { name, exact: true });

export async function openView(page: Page, name: string) {
  await page.getByRole('navigation', { name: 'Views' }).getByRole('link', { name }).click();
  await expect(page.getByRole('main', { name })).toBeVisible();
}

/** With the mouse. `across` is how far from the target's left edge to let go, from 0 to 1. */
export async function drag(from: Locator, to: Locator, across = 0.5) {
  const { mouse } = from.page();
  await from.hover();
  await mouse.down();
  const { x, y, width, height } = (await to.boundingBox())!;
  await mouse.move(x + width * across, y + height / 2, { steps: 5 });
  await mouse.move(x + width * across, y + height / 2 + 1);
  await mouse.up();
}

export const editorText = (page: Page) => region(page, 'XML').locator('.view-lines');

export async function replaceXml(page: Page, xml: string) {
  await editorText(page).click();
  await page.keyboard.press('ControlOrMeta+A');
  // As a paste, since Monaco would indent typed lines and close typed quotes.
  await page.evaluate((text) => {
    const clipboardData = new DataTransfer();
    clipboardData.setData('text/plain', text);
    document.activeElement!.dispatchEvent(new ClipboardEvent('paste', { clipboardData, bubbles: true }));
  }, xml);
}

/** The rows of the event list that are in sight. */
export const eventRows = (page: Page) =>
  page.getByRole('grid', { name: 'Event list' }).getByRole('rowgroup').getByRole('row');

/** The names of the view's buttons that are cut off at one side, or lie under a pane beside them. */
export const coveredControls = (page: Page) =>
  page.locator('main :is(.button, .icon-button, select):not(dialog *), .status-bar button').evaluateAll((controls) =>
    controls.flatMap((control) => {
      const { left, right, width } = control.getBoundingClientRect();
      for (let frame = control.parentElement; frame && width; frame = frame.parentElement) {
        const edges = frame.getBoundingClientRect();
        const isCut = left < edges.left - 1 || right > edges.right + 1;
        if (isCut && getComputedStyle(frame).overflowX !== 'visible') return control.ariaLabel ?? control.textContent;
      }
      return [];
    }),
  );
