import type { ReactNode } from 'react';
import { listWords } from '../../engine/language/index.ts';
import { useConflict, type Conflict } from './conflict.ts';
import { Button, Section } from './controls.tsx';
import { Dialog } from './Dialog.tsx';
import { Diff } from './Diff.tsx';
import { Callout } from './states.tsx';

const MOST_NAMED = 8;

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
  const { canReload, comparison, answer } = open;
  const { title, text, action } = wordsOf(open);
  const { clashes = [] } = comparison ?? {};
  const named =
    clashes.length > MOST_NAMED ? [...clashes.slice(0, MOST_NAMED), `${clashes.length - MOST_NAMED} more`] : clashes;
  return (
    <Dialog
      cautious
      wide={comparison !== undefined}
      title={title}
      action={comparison ? 'Merge' : action}
      look={comparison ? 'primary' : 'danger'}
      dismissal="Keep editing"
      extra={
        <>
          {canReload && <Button onClick={() => answer('reload')}>Load theirs</Button>}
          {comparison && <Button onClick={() => answer('overwrite')}>{action}</Button>}
        </>
      }
      onSubmit={() => answer(comparison ? 'merge' : 'overwrite')}
      onCancel={() => answer('keep')}
    >
      <p className="muted">
        Nothing was saved, and your edits are still here.{' '}
        {comparison && 'Merging adds their change to yours, for you to look over and save.'} {text}{' '}
        {canReload && 'Loading theirs drops your edits.'}
      </p>
      {comparison && (
        <Section title="Their change">
          <Diff before={comparison.before} after={comparison.after} />
        </Section>
      )}
      {named.length > 0 && (
        <Callout tone="wait">You have both changed {listWords(named, 'and')}. There, a merge keeps yours.</Callout>
      )}
    </Dialog>
  );
}
