/** What saving some files would change, by the history of a running broker. */
import type {} from '../../broker/features/analysis/api/index.ts';
import { isConfiguration } from '../../broker/features/config/read.ts';
import { printShorthand, readDocument, stringifyJson } from '../../engine/language/index.ts';
import { InputError, type Output } from '../../sdk/api/index.ts';
import { markdownOf } from '../change-report.ts';
import { Connection } from '../connection.ts';
import { filesUnder } from '../files-under.ts';
import type { ConnectionFlags, RangeFlags } from '../flags.ts';
import { readSubscriptionFile, reportProblems } from '../input.ts';
import { print } from '../output.ts';
import { Progress } from '../progress.ts';

type Flags = ConnectionFlags & RangeFlags & { complete?: boolean; json?: boolean };

/** By id: the texts that differ from the broker's. Undefined if one has an error, which has then been printed. */
async function changesIn(
  paths: string[],
  isComplete: boolean,
  broker: Connection,
): Promise<Record<string, string | null> | undefined> {
  const stored = new Map(
    (await broker.call<Output<'subscriptions.list'>>('/api/subscriptions')).map((each) => [each.id, each.shorthand]),
  );
  const [files, changes] = [new Map<string, string>(), new Map<string, string | null>()];
  let isSound = true;
  for (const path of filesUnder(paths, /\.xml$/i)) {
    const { text, file, fallbackId } = await readSubscriptionFile(path);
    if (isConfiguration(text)) continue;
    const root = readDocument(text).document?.root;
    const { id = fallbackId, ...attributes } = root?.attributes ?? {};
    if (files.has(id)) throw new InputError(`${file} and ${files.get(id)} both have the id ${id}. Rename one.`);
    files.set(id, file);
    if (root && stored.get(id) === printShorthand({ ...root, attributes })) continue;
    const { problems } = await broker.call<Output<'subscriptions.check'>>('/api/check', { id }, text);
    isSound = reportProblems(problems, file) && isSound;
    changes.set(id, text);
  }
  if (!files.size) throw new InputError(`There is no subscription in ${paths.join(' or ')}.`);
  for (const id of isComplete ? stored.keys() : []) if (!files.has(id)) changes.set(id, null);
  return isSound ? Object.fromEntries(changes) : undefined;
}

export async function run(paths: string[], flags: Flags): Promise<void> {
  const broker = new Connection(flags);
  const subscriptions = await changesIn(paths, flags.complete ?? false, broker);
  if (!subscriptions) return;
  const ask = (input: object): Promise<Output<'changes.preview'>> =>
    broker.call('/api/changes/preview', {}, { ...input, seconds: 1 });
  let preview = await ask({ subscriptions, from: flags.from ?? '7d', to: flags.to });
  const progress = new Progress('Replaying', Date.parse(preview.to) - Date.parse(preview.from) || 1);
  for (let reached = preview.from; preview.more; preview = await ask({ next: preview.next })) {
    progress.advance(Date.parse(preview.reached) - Date.parse(reached));
    reached = preview.reached;
  }
  progress.end();
  await print(flags.json ? [stringifyJson(preview)] : markdownOf(preview));
}
