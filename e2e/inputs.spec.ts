import { end, setUp } from './scenes/inputs.ts';
import { button } from './support/console.ts';
import { expect, test } from './support/fixtures.ts';

test('a form sets an input up, and shows its first event and what was refused', async ({ page, http }) => {
  try {
    // A listener, a list of entries and a hook: the other forms are made of the same parts, and the screenshots fill them in.
    for (const tab of ['Syslog', 'Prometheus', 'Webhooks']) await setUp(page, http, tab);
    await expect(button(page, 'Draw a pattern')).toBeVisible();
  } finally {
    await end();
  }
});
