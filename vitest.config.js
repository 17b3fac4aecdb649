import { defineConfig } from 'vitest/config';

const CLUSTER = 'test/cluster/**/*.test.ts';

const common = {
  // For the example plug-ins, when a test loads one into a broker that runs from the source.
  resolve: {
    alias: [{ find: /^tocsin\/(sdk(?:\/node)?)$/, replacement: `${import.meta.dirname}/$1/index.ts` }],
  },
  test: {
    // Node 20 cannot import its .wasm file, and Vite can.
    server: { deps: { inline: ['chardetng-wasm'] } },
    setupFiles: 'test/support/setup.ts',
    expect: { requireAssertions: true, poll: { interval: 10, timeout: 20_000 } },
    // Otherwise every file would load the whole broker anew, which takes longer than most of them run.
    isolate: false,
    // The tests make much short-lived garbage, and a larger young generation collects it less often.
    execArgv: ['--min-semi-space-size=64', '--max-semi-space-size=64'],
    testTimeout: 120_000,
    hookTimeout: 120_000,
  },
};

export default defineConfig({
  test: {
    globalSetup: 'test/support/build.ts',
    projects: [
      {
        ...common,
        test: {
          ...common.test,
          name: 'single',
          include: ['**/*.test.{ts,tsx}'],
          exclude: ['node_modules', 'dist', 'e2e', CLUSTER],
          // Many tests wait for other processes, so every core can have one.
          maxWorkers: '100%',
          sequence: { groupOrder: 1 },
        },
      },
      {
        ...common,
        // These mostly wait for leases. They go last, when the browser's tests leave room for more of them at once.
        test: { ...common.test, name: 'cluster', include: [CLUSTER], maxWorkers: 3, sequence: { groupOrder: 2 } },
      },
    ],
  },
});
