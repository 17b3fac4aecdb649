import { expect, test } from 'vitest';
import { runFaults } from '../../bench/cluster/faults.js';
import { temporaryFolder } from '../support/folder.ts';
import { findProgram, needs } from '../support/needs.ts';

test(
  'with nodes killed, frozen and added, a NATS server killed and the store filled, the matches and alarms are those of a single broker',
  { timeout: 300_000 },
  async (context) => {
    const program = findProgram('nats-server');
    needs(context, program, 'nats-server');
    const result = await runFaults(program, temporaryFolder(), {
      rounds: 1,
      rate: 300,
      keys: 300,
      calm: 0,
      storage: 160 * 2 ** 20,
    });
    expect(result).toMatchObject({ lostEvents: [], undelivered: [], missing: [], extra: [] });
    expect(result).toMatchObject({ missingAlarms: [], extraAlarms: [] });
    expect(result.alarms).toBeGreaterThan(300);
    expect(Object.values(result.matches).filter((count) => count > 5)).toHaveLength(9);
  },
);
