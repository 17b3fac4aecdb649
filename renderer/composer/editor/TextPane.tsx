import { Suspense, lazy, useState, type ReactNode } from 'react';
import { printShorthand, readDocument, type Problem } from '../../../engine/language/index.ts';
import { CopyButton } from '../../ui/controls.tsx';
import { Loading } from '../../ui/states.tsx';
import { editTree, useDraft } from '../../draft/draft.ts';
import { loadEditor } from './load.ts';
import { withCommentsOf } from '../../draft/edits.ts';

const XmlEditor = lazy(loadEditor);

function Shorthand(): ReactNode {
  const { root, readable } = useDraft();
  // What is being typed stays as it is typed, though it may be unreadable or print another way.
  const [typing, setTyping] = useState<{ text: string; printed: string; fault?: string; from: typeof root }>();
  const printed = printShorthand(root);
  const own = typing?.printed === printed ? typing : undefined;
  function onChange(text: string): void {
    const { document, problem } = readDocument(text);
    // Comments come from the tree as it was before the typing, since a node may be gone for a keystroke or two.
    const from = own?.from ?? root;
    if (document) editTree(() => ({ root: withCommentsOf(from, document.root) }), 'shorthand');
    const fault = problem && `Column ${problem.column}: ${problem.message}`;
    setTyping({ text, from, fault, printed: printShorthand(useDraft.getState().root) });
  }
  return (
    <section className="shorthand field" aria-label="Shorthand">
      <div className="row">
        <h3 className="grow">Shorthand</h3>
        <CopyButton label="Copy the shorthand" text={printed} />
      </div>
      <textarea
        className="mono"
        aria-label="The subscription as shorthand"
        aria-invalid={own?.fault !== undefined}
        rows={4}
        spellCheck={false}
        disabled={!readable}
        value={own?.text ?? printed}
        onChange={({ target }) => onChange(target.value)}
        onBlur={() => own?.fault ?? setTyping(undefined)}
      />
      {own?.fault && <small role="alert">{own.fault}</small>}
    </section>
  );
}

/** The draft as XML and as shorthand. `shown` is the problem that the user last asked to see. */
export function TextPane({ shown }: { shown: Problem | undefined }): ReactNode {
  return (
    <>
      <section className="pane grow" aria-label="XML">
        <Suspense fallback={<Loading what="Loading the editor" />}>
          <XmlEditor shown={shown} />
        </Suspense>
      </section>
      <Shorthand />
    </>
  );
}
