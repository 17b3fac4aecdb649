import { defineConfig } from '@playwright/test';

// Run it through `npm test -- e2e`, which finds a browser, Electron and a display.
export default defineConfig({
  testDir: 'e2e',
  timeout: 120_000,
  expect: { timeout: 20_000 },
  workers: 1,
  forbidOnly: Boolean(process.env.CI),
  reporter: 'list',
  use: { actionTimeout: 20_000 },
  projects: process.env.TOCSIN_SCREENSHOTS
    ? [{ name: 'chromium', testMatch: 'screenshots.ts' }]
    : [
        // Both show the same console, so the longer tours of its views are made only once.
        {
          name: 'electron',
          testMatch: ['*-day.spec.ts', 'desktop.spec.ts'],
        },
        { name: 'chromium', testMatch: '*.spec.ts', testIgnore: ['*-day.spec.ts', 'desktop.spec.ts'] },
      ],
});
