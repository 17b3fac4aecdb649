import type { ReactNode } from 'react';
import { useConflict, type Conflict } from './conflict.ts';
import { Button } from './controls.tsx';
import { Dialog } from './Dialog.tsx';

function wordsOf({ what, kind }: Conflict): { title: string; text: string; action: string } {
  if (kind === 'deleted')
    return { title: `Someone else deleted ${what}`, text: 'Saving yours brings it back.', action: 'Save it again' };
  const title = kind === 'taken' ? `Someone has saved ${what} already` : `Someone else changed ${what}`;
  return { title, text: 'Overwriting puts yours in the place of theirs.', action: 'Overwrite' };
}

/** Where `saveOrAsk` asks. */
export function ConflictDialog(): ReactNode {
  const { open } = useConflict();
  if (!open) return null;
  const { canReload, answer } = open;
  const { title, text, action } = wordsOf(open);
  return (
    <Dialog
      cautious
      title={title}
      action={action}
      look="danger"
      dismissal="Keep editing"
      extra={canReload && <Button onClick={() => answer('reload')}>Load theirs</Button>}
      onSubmit={() => answer('overwrite')}
      onCancel={() => answer('keep')}
    >
      <p className="muted">
        Nothing was saved, and your edits are still here. {text} {canReload && 'Loading theirs drops your edits.'}
      </p>
    </Dialog>
  );
}
