import { InputError } from '../../sdk/api/index.ts';
import { Backtest } from '../../broker/kernel/backtest.ts';
import { isConfiguration } from '../../broker/features/config/read.ts';
import { builtIn } from '../../meta-services/index.ts';
import { readSubscriptionFile, reportProblems } from '../input.ts';
import { EXIT, print, say } from '../output.ts';

async function checkWithFolders(backtest: Backtest, file: string, text: string): Promise<boolean> {
  // Imported here, since they bring the whole broker, which a subscription alone does not need.
  const { checkAll, tryInScratch } = await import('../configuration-check.ts');
  const checked = await checkAll(file, text);
  const { subscriptions, libraries } = checked.source;
  for (const remark of checked.remarks) say(remark);
  if (Object.keys(libraries).length) {
    say(
      `${file}: Its libraries are not run here, so their services and its subscriptions are not checked, and the rest only for its form.`,
    );
    return true;
  }
  const problems = await tryInScratch(checked);
  for (const { message } of problems) say(message);
  const verdicts = [!problems.some(({ isError }) => isError)];
  if (!verdicts[0]) process.exitCode = EXIT.badInput;
  for (const [fallbackId, each] of Object.entries(subscriptions)) {
    // Read again, so that a guess at its encoding is told.
    const own = await readSubscriptionFile(each.file);
    verdicts.push(reportProblems(backtest.check(own.text, { fallbackId }), own.file));
  }
  return !verdicts.includes(false);
}

export async function run(paths: string[]): Promise<void> {
  const backtest = await Backtest.open({ loaders: [builtIn], onMatch: () => {} });
  for (const path of paths) {
    try {
      const { text, file, fallbackId } = await readSubscriptionFile(path);
      const isSound = isConfiguration(text)
        ? await checkWithFolders(backtest, file, text)
        : reportProblems(backtest.check(text, { fallbackId }), file);
      if (isSound) await print([`${file}: ok`]);
    } catch (error) {
      if (!(error instanceof InputError)) throw error;
      say(error.message);
      process.exitCode = EXIT.badInput;
    }
  }
  await backtest.finish();
}
