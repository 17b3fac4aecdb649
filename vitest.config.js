import { defineConfig } from 'vitest/config';

export default defineConfig({
  test: {
    include: ['**/*.test.{ts,tsx}'],
    exclude: ['node_modules', 'dist', 'e2e'],
    globalSetup: 'test/support/build.ts',
    setupFiles: 'test/support/setup.ts',
    expect: { requireAssertions: true, poll: { interval: 10, timeout: 20_000 } },
    testTimeout: 120_000,
    hookTimeout: 120_000,
  },
});
