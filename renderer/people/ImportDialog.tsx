import { useEffect, useState, type ReactNode } from 'react';
import { messageOf, type Output } from '../../sdk/api/index.ts';
import { call, change } from '../connection/calls.ts';
import { base64Of } from '../ui/base64.ts';
import { Checkbox, Facts, Field } from '../ui/controls.tsx';
import { Dialog } from '../ui/Dialog.tsx';
import { formatCount } from '../ui/format.ts';
import { Callout } from '../ui/states.tsx';
import { toast } from '../ui/toast.ts';
import { inBusiness } from '../business/business.tsx';

/** As base64 it must fit the broker's usual limit on one request. */
const MAX_BYTES = 11 * 2 ** 20;

async function contentOf(file: File): Promise<string> {
  if (file.size > MAX_BYTES) throw new Error('The file is over 11 MiB. Split it, or compress it with gzip.');
  return base64Of(file);
}

export function ImportDialog({ onClose }: { onClose: () => void }): ReactNode {
  const [file, setFile] = useState<File>();
  const [replace, setReplace] = useState(false);
  const [tried, setTried] = useState<{
    file: File;
    replace: boolean;
    counts?: Output<'recipients.import'>;
    error?: string;
  }>();
  useEffect(() => {
    let current = true;
    if (file)
      contentOf(file)
        .then((bytes) => call('recipients.import', { ...inBusiness(), file: bytes, replace, dryRun: true }))
        .then(
          (counts) => current && setTried({ file, replace, counts }),
          (error: unknown) => current && setTried({ file, replace, error: messageOf(error) }),
        );
    return () => void (current = false);
  }, [file, replace]);
  const { counts, error } = tried?.file === file && tried?.replace === replace ? tried : {};
  async function save(): Promise<void> {
    const { added, changed, removed } = await change('recipients.import', {
      ...inBusiness(),
      file: await contentOf(file!),
      replace,
    });
    toast({ kind: 'done', title: `Added ${added}, changed ${changed} and removed ${removed}` });
    onClose();
  }
  return (
    <Dialog title="Import recipients" action={counts && 'Import'} onSubmit={save} onCancel={onClose}>
      <Field
        label="File"
        hint="CSV, xlsx or JSON, with columns such as id, name, email, sms, zone, quiet and groups. An export shows them all."
      >
        {(control) => <input {...control} type="file" onChange={({ target }) => setFile(target.files?.[0])} />}
      </Field>
      <Checkbox label="Also remove the recipients who are not in it" on={replace} onChange={setReplace} />
      {error && <Callout>{error}</Callout>}
      {file && !counts && !error && <p role="status">Reading it…</p>}
      {counts && (
        <>
          <Facts
            facts={[
              ['To add', formatCount(counts.added)],
              ['To change', formatCount(counts.changed)],
              ['As they are', formatCount(counts.unchanged)],
              ['To remove', <span className={counts.removed ? 'loss' : ''}>{formatCount(counts.removed)}</span>],
            ]}
          />
          {counts.remarks.map((remark) => (
            <Callout key={remark} tone="wait">
              {remark}
            </Callout>
          ))}
        </>
      )}
    </Dialog>
  );
}
