/** Subscriptions as files: one as XML, and many as a zip of those. */
import { messageOf } from '../../sdk/api/index.ts';
import { MAX_DOCUMENT_LENGTH, listWords, plural, readDocument } from '../../engine/language/index.ts';
import { nameOfFile, named, storedRevisions } from '../draft/actions.ts';
import { readText } from '../files/upload.ts';
import { call, change } from '../connection/calls.ts';
import { confirm } from '../ui/confirm.ts';
import { downloadText } from '../ui/download.ts';
import { toast } from '../ui/toast.ts';

const MAX_FILES = 1000;
const MAX_ZIP_BYTES = 32 * 2 ** 20;
const MAX_NAMED = 10;

const xmlOf = async (id: string): Promise<string> => named((await call('subscriptions.get', { id })).xml, id);

export async function exportSubscriptions(ids: string[]): Promise<void> {
  if (ids.length === 1) return downloadText(`${ids[0]}.xml`, await xmlOf(ids[0]!), 'application/xml');
  if (ids.length > MAX_FILES) throw new Error(`At most ${MAX_FILES} go in one file. Search, to export a part.`);
  const { strToU8, zipSync } = await import('fflate');
  const files: Record<string, Uint8Array> = {};
  for (const id of ids) files[`${id}.xml`] = strToU8(await xmlOf(id));
  downloadText('subscriptions.zip', zipSync(files), 'application/zip');
}

async function unpack(file: File): Promise<File[]> {
  if (!/\.zip$/i.test(file.name)) return [file];
  const tooLarge = new Error(
    `${file.name} holds more than ${MAX_ZIP_BYTES / 2 ** 20} MiB, or a file too long for a subscription.`,
  );
  if (file.size > MAX_ZIP_BYTES) throw tooLarge;
  const { unzipSync } = await import('fflate');
  let size = 0;
  const entries = unzipSync(new Uint8Array(await file.arrayBuffer()), {
    filter({ name, originalSize }) {
      if (!/(?:^|\/)[^./][^/]*\.xml$/i.test(name)) return false;
      if ((size += originalSize) > MAX_ZIP_BYTES || originalSize > 4 * MAX_DOCUMENT_LENGTH) throw tooLarge;
      return true;
    },
  });
  return Object.entries(entries).map(([path, bytes]) => new File([bytes], path.split('/').at(-1)!));
}

/** New ones are stored switched off. One that is refused does not keep the others out. */
export async function importSubscriptions(picked: File[]): Promise<void> {
  const files = (await Promise.all(picked.map(unpack))).flat();
  if (!files.length || files.length > MAX_FILES)
    throw new Error(`Give from 1 to ${MAX_FILES} files of XML, or a zip of them.`);
  const refusals: string[] = [];
  const refuse = (file: File) => (error: unknown) => void refusals.push(`${file.name}: ${messageOf(error)}`);
  const found = new Map<string, { text: string; file: File }>();
  for (const file of files) {
    const text = await readText(file).catch(refuse(file));
    if (text === undefined) continue;
    const id = readDocument(text).document?.root.attributes.id ?? nameOfFile(file);
    if (found.has(id)) refuse(file)(`${found.get(id)!.file.name} has the name ${id} too.`);
    else found.set(id, { text, file });
  }
  const revisions = await storedRevisions();
  const taken = [...revisions.keys()].filter((id) => found.has(id));
  const [dropping, others]: [string[], string[]] = [[], []];
  for (const id of taken) {
    const { drops } = await call('subscriptions.check', { id, text: found.get(id)!.text });
    if (drops.length) dropping.push(`${id}, which drops ${listWords(drops, 'and')}`);
    else others.push(id);
  }
  const question = {
    title: `Replace ${plural(taken.length, 'subscription')}?`,
    text: 'These are stored already. Their present texts stay among their versions.',
    // Each that loses something is named, however many there are.
    items: [...dropping, ...(others.length > MAX_NAMED ? [...others.slice(0, MAX_NAMED), 'and others'] : others)],
    action: 'Replace',
  };
  if (taken.length && !(await confirm(question))) return;
  for (const [id, { text, file }] of found) {
    const ifRevision = revisions.get(id) ?? null;
    const paused = ifRevision === null ? true : undefined;
    await change('subscriptions.put', { id, text, paused, ifRevision }).catch(refuse(file));
  }
  const count = files.length - refusals.length;
  if (count)
    toast({ kind: 'done', title: `Imported ${plural(count, 'subscription')}`, text: 'New ones are switched off.' });
  if (refusals.length)
    toast({ kind: 'failure', title: `${plural(refusals.length, 'file')} not imported`, text: refusals.join('\n') });
}
