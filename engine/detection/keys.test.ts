import { expect, test } from 'vitest';
import { seeded } from '../../conformance/seeded.ts';
import { KeyEntry, KeyTable } from './keys.ts';

test('deadlines pass by time and then by step, whether they were set in order or not', () => {
  const random = seeded(3);
  const table = new KeyTable();
  let passed = 0;
  for (let step = 1; step < 5000; step++) {
    const now = step >> 2;
    const expected = table
      .all()
      .filter(({ deadline }) => deadline <= now)
      .sort((a, b) => a.deadline - b.deadline || a.deadlineStep - b.deadlineStep);
    const due: KeyEntry[] = [];
    for (let entry; (entry = table.due(now)); table.remove(entry)) due.push(entry);
    expect(due.map(({ key }) => key)).toEqual(expected.map(({ key }) => key));
    expect(table.nextWake).toBeGreaterThan(now);
    passed += due.length;

    const key = `k${random(100)}`;
    const entry = table.get(key) ?? new KeyEntry(key);
    const deadline = now + [10, 10, 1 + random(12), Infinity][random(4)]!;
    table.touch(entry);
    if (deadline !== entry.deadline) entry.deadlineStep = step;
    table.setDeadline(entry, deadline);
    if (!random(10)) table.remove(entry);
  }
  expect(passed).toBeGreaterThan(1000);
});
