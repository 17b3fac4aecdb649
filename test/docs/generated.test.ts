import { resolve } from 'node:path';
import { expect, test } from 'vitest';
import { jsonSchemaOfTests } from '../../broker/features/analysis/tests/format.ts';
import { GENERATED, REWRITE, generate } from './generate.ts';

test.each(Object.keys(GENERATED))(`docs/reference/%s.md is up to date; if not, run ${REWRITE}`, async (name) => {
  const path = resolve(`docs/reference/${name}.md`);
  await expect(await generate(name, path)).toMatchFileSnapshot(path);
});

test(`the schema of tests is up to date; if not, run ${REWRITE}`, async () => {
  await expect(`${JSON.stringify(jsonSchemaOfTests(), null, 2)}\n`).toMatchFileSnapshot(
    resolve('docs/reference/tests.schema.json'),
  );
});
