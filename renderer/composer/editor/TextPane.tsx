import { Suspense, lazy, type ReactNode } from 'react';
import { printShorthand, type Problem } from '../../../engine/language/index.ts';
import { CopyButton } from '../../ui/controls.tsx';
import { Loading } from '../../ui/states.tsx';
import { typeShorthand, typedShorthandOf, useDraft } from '../../draft/draft.ts';
import { loadEditor } from './load.ts';

const XmlEditor = lazy(loadEditor);

function Shorthand(): ReactNode {
  const { root, readable } = useDraft();
  const own = useDraft(typedShorthandOf);
  const printed = printShorthand(root);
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
        onChange={({ target }) => typeShorthand(target.value)}
        onBlur={() => own?.fault ?? useDraft.setState({ shorthand: undefined })}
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
