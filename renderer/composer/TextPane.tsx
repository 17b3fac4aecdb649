import { CircleAlert, CircleCheck } from 'lucide-react';
import { Suspense, lazy, useRef, type ReactNode } from 'react';
import { printShorthand } from '../../broker/language/index.ts';
import { CopyButton } from '../ui/controls.tsx';
import { Loading } from '../ui/states.tsx';
import { useSurroundings } from './context.ts';
import { select, useDraft } from './draft.ts';
import type { EditorHandle } from './editor/XmlEditor.tsx';
import { toneOf } from './problems.ts';

const XmlEditor = lazy(() => import('./editor/XmlEditor.tsx'));

/** The draft as text: its XML, its shorthand, and what is wrong with it. */
export function TextPane(): ReactNode {
  const { problems } = useSurroundings();
  const root = useDraft((draft) => draft.root);
  const editor = useRef<EditorHandle>(null);
  const shorthand = printShorthand(root);
  return (
    <div className="pane text-pane">
      <section className="pane grow" aria-label="XML">
        <Suspense fallback={<Loading what="Loading the editor" />}>
          <XmlEditor ref={editor} />
        </Suspense>
      </section>
      <div className="readout">
        <section aria-label="Shorthand">
          <div className="row">
            <h3 className="grow">Shorthand</h3>
            <CopyButton label="Copy the shorthand" text={shorthand} />
          </div>
          <code>{shorthand}</code>
        </section>
        <section className="scroll" aria-label="Problems">
          {!problems.length && (
            <p className="problem" data-tone="good">
              <CircleCheck />
              No problems
            </p>
          )}
          {problems.map((problem, index) => (
            <button
              key={index}
              type="button"
              className="problem"
              data-tone={toneOf([problem])}
              onClick={() => {
                select(problem.path);
                editor.current?.goTo(problem);
              }}
            >
              <CircleAlert />
              <span className="grow">{problem.message}</span>
              <span className="muted number">Line {problem.line}</span>
            </button>
          ))}
        </section>
      </div>
    </div>
  );
}
