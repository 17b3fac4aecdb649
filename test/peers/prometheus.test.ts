import { spawnSync } from 'node:child_process';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { backtest } from '../support/backtest.ts';
import { temporaryFolder } from '../support/folder.ts';
import { findProgram, needs } from '../support/needs.ts';

const [INTERVAL, SAMPLES] = [15, 21];
const SPAN = INTERVAL * (SAMPLES - 1);

/** Made-up counters, which now and then restart. */
const counters = fc
  .sample(fc.array(fc.tuple(fc.nat(7), fc.nat(400)), { minLength: SAMPLES, maxLength: SAMPLES }), 30)
  .map((steps) => {
    let value = 100_000;
    return steps.map(([restarts, step]) => (value = (restarts === 1 ? 0 : value) + step / 4));
  });

async function ours(values: number[]) {
  const rows = values.map((v, n) => ({ id: `e${n}`, topic: 'A', time: n * INTERVAL * 1000, v }));
  const fields = ['increase', 'rate', 'slope'].map((name) => `field [name ${name}] [value ${name}(v)]`).join(', ');
  const { matches } = await backtest(`window(A) [over 1h] [when count(*) = ${SAMPLES}] ==> Notify { ${fields} }`, rows);
  return matches[0].fields;
}

/** What promtool says against the claim that, at this second, each expression is its number to within rounding. */
function objections(claims: { values: number[]; at: number; equal: [string, number][] }[]) {
  const tests = claims.map(({ values, at, equal }) => ({
    interval: `${INTERVAL}s`,
    input_series: [{ series: 'v', values: values.join(' ') }],
    promql_expr_test: equal.map(([expression, number]) => ({
      expr: `abs(${expression} - ${number}) <= bool ${Math.abs(number) * 1e-11}`,
      eval_time: `${at}s`,
      exp_samples: [{ labels: '{}', value: 1 }],
    })),
  }));
  const file = join(temporaryFolder(), 'tests.yml');
  writeFileSync(file, JSON.stringify({ tests }));
  const { status, stdout, stderr } = spawnSync(findProgram('promtool'), ['test', 'rules', file], { encoding: 'utf8' });
  return status === 0 ? '' : stdout + stderr;
}

test("increase, rate and slope are Prometheus's, but for its extrapolation to the window's ends", async (context) => {
  needs(context, findProgram('promtool'), 'promtool');
  expect(counters.filter((values) => values.some((v, n) => v < values[n - 1])).length).toBeGreaterThan(15);
  const claims = [];
  for (const values of counters) {
    const { increase, rate, slope } = await ours(values);
    // Prometheus stretches the increase over the whole range, which reaches a second past each end of the samples.
    const range = `v[${SPAN + 2}s]`;
    const stretched = (increase * (SPAN + 2)) / SPAN;
    const equal = [[`deriv(${range})`, slope]];
    // It stretches less where the counter would have been below zero at the start of the range.
    if (values[0] > increase / SPAN) equal.push([`increase(${range})`, stretched], [`rate(${range})`, rate]);
    claims.push({ values, at: SPAN + 1, equal });
  }
  expect(claims.flatMap(({ equal }) => equal).length).toBeGreaterThan(70);
  expect(objections(claims)).toBe('');
});

test("a counter that steps once grows by exactly 1, where Prometheus's estimate is more", async (context) => {
  needs(context, findProgram('promtool'), 'promtool');
  const values = Array.from({ length: SAMPLES }, (_, n) => (n < 10 ? 5 : 6));
  expect(await ours(values)).toMatchObject({ increase: 1 });
  const claim = (number) => [{ values, at: SPAN + 5, equal: [[`increase(v[${SPAN + INTERVAL}s])`, number]] }];
  expect([objections(claim(1.05)), objections(claim(1))]).toEqual(['', expect.stringContaining('FAILED')]);
});
