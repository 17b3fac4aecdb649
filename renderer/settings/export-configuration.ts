import { listWords, plural } from '../../engine/language/index.ts';
import { call } from '../connection/calls.ts';
import { downloadText } from '../ui/download.ts';
import { toast } from '../ui/toast.ts';

const MOST_NAMED = 5;

/** The files that `tocsin export` writes, as one zip file. */
export async function exportConfiguration(): Promise<void> {
  const [{ files, variables, remarks }, { strToU8, zipSync }] = await Promise.all([
    call('configuration.export', {}),
    import('fflate'),
  ]);
  const contents = files.map(
    ({ path, text, encoding }) => [path, encoding === 'utf8' ? strToU8(text) : strToU8(atob(text), true)] as const,
  );
  downloadText('tocsin-configuration.zip', zipSync(Object.fromEntries(contents)), 'application/zip');
  const names = variables.map(({ name }) => name);
  const named =
    names.length > MOST_NAMED ? `the ${names.length} variables at the top of tocsin.xml` : listWords(names, 'and');
  const text = [...(names.length ? [`No secret is in them, so set ${named} before you load them.`] : []), ...remarks];
  toast({ kind: 'done', title: `Exported ${plural(files.length, 'file')}`, text: text.join(' ') });
}
