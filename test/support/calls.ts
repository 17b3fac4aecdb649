import { KERNEL_CALLS } from '../../sdk/api/index.ts';

const apis = import.meta.glob(['../../broker/features/*/api.ts', '../../broker/features/*/api/index.ts'], {
  eager: true,
});

/** The kernel's calls and every feature's, for tests that need them before a broker runs. */
export const CALLS = Object.assign(
  { ...KERNEL_CALLS },
  ...Object.values(apis).flatMap((api) =>
    Object.entries(api).flatMap(([name, calls]) => (name.endsWith('_CALLS') ? calls : [])),
  ),
);
