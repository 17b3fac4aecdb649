import { end, setUp } from './scenes/inputs.ts';
import { button } from './support/console.ts';
import { expect, test } from './support/fixtures.ts';

test('a form sets an input up, shows its first event and what was refused, and leads to a pattern', async ({
  page,
  http,
}) => {
  try {
    // A listener, a list of entries and a hook: the other forms are made of the same parts, and the screenshots fill them in.
    for (const tab of ['Syslog', 'Prometheus', 'Webhooks']) await setUp(page, http, tab);
    await button(page, 'Draw a pattern').click();
    await expect(page.getByRole('main', { name: 'Composer' })).toContainText('hooks/deploys');
  } finally {
    await end();
  }
});
