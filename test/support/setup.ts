import fc from 'fast-check';

// Seeded, so that a failure repeats. Set SEED and RUNS to search further.
fc.configureGlobal({ seed: Number(process.env.SEED ?? 20260105), numRuns: Number(process.env.RUNS ?? 200) });
