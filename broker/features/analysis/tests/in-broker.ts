/** Runs tests on the broker's own services and tables. */
import { InputError, type Output } from '../../../../sdk/internal.ts';
import type { Rights } from '../../../kernel/interact/rights.ts';
import { isVisible } from '../../../kernel/interact/subscription-rights.ts';
import type { Kernel } from '../../../kernel/kernel.ts';
import type { Effort } from '../effort.ts';
import { Reach } from './reach.ts';
import { runSuite } from './suite.ts';

type Parts = Pick<Kernel, 'limits' | 'services' | 'subscriptions' | 'tables'>;

/** `tests` may name files, as one from a repository does. The name of a file stands for the stored thing of that name. */
const stemOf = (path: string): string => path.replace(/^.*[\\/]|\.(?:xml|csv|tsv|xlsx|json)$/gi, '');

export async function runTests(
  { services, limits, subscriptions, tables }: Parts,
  { text, tests }: { text: string; tests: string },
  rights: Rights,
  effort: Effort,
): Promise<Output<'tests.run'>> {
  const reach = new Reach();
  const results = await runSuite(
    tests,
    undefined,
    {
      ...{ services, caps: limits, tables, run: (work) => effort.finish(work) },
      subject: () => ({ text, fallbackId: 'draft' }),
      upstream(name) {
        const { xml, id } = subscriptions.get(stemOf(name), (entry) => isVisible(entry, rights)).stored;
        return { text: xml, fallbackId: id };
      },
      table: (path) =>
        tables.get(stemOf(path)) ?? refuseFile(`It has no table ${stemOf(path)} either. Give the rows here.`),
      records: () => refuseFile('Give the events here, or run this test with tocsin test.'),
    },
    reach,
  );
  return { results, unreached: reach.unreached };
}

function refuseFile(mend: string): never {
  throw new InputError(`The broker does not read the files that a test names. ${mend}`);
}
