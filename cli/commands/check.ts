import { InputError } from '../../broker/api/index.ts';
import { Backtest } from '../../broker/backtest.ts';
import { builtIn } from '../../meta-services/index.ts';
import { readSubscriptionFile, reportProblems } from '../input.ts';
import { EXIT, print, say } from '../output.ts';

export async function run(paths: string[]): Promise<void> {
  const backtest = await Backtest.open({ loaders: [builtIn], onMatch: () => {} });
  for (const path of paths) {
    try {
      const { text, file, fallbackId } = await readSubscriptionFile(path);
      if (reportProblems(backtest.check(text, { fallbackId }), file)) await print([`${file}: ok`]);
    } catch (error) {
      if (!(error instanceof InputError)) throw error;
      say(error.message);
      process.exitCode = EXIT.badInput;
    }
  }
  await backtest.finish();
}
