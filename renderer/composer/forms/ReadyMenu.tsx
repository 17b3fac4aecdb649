import { useState, type ReactNode } from 'react';
import { elementAt, findTag, type Element } from '../../../engine/language/index.ts';
import { useComposer } from '../../draft/context.ts';
import { editTree, useDraft } from '../../draft/draft.ts';
import { append, isPattern, type Path } from '../../draft/edits.ts';
import { readyForms } from '../../draft/ready-actions.ts';

const isKeyed = ({ tag, attributes, children }: Element): boolean =>
  tag !== 'notify' && ('by' in attributes || children.some(isKeyed));

/** Adds a ready form's actions to the `<notify>` at `path`. */
export function ReadyMenu({ path }: { path: Path }): ReactNode {
  const { vocabulary } = useComposer();
  const root = useDraft((draft) => draft.root);
  const [hint, setHint] = useState<string>();
  const pattern = root.children.find(isPattern);
  const ends = findTag(vocabulary, pattern?.tag ?? '')?.ends ?? false;
  const isAlarm = ends || elementAt(root, path)?.attributes.severity !== undefined;
  const forms = readyForms({ ends, isAlarm, keyed: isKeyed(root) });
  function choose(index: number): void {
    const form = forms[index]!;
    editTree((tree) => form.actions.reduce((edited, action) => append(edited.root, path, action), { root: tree }));
    setHint(form.hint);
  }
  return (
    <>
      <select
        className="menu"
        aria-label="Ready actions"
        value=""
        onChange={({ target }) => choose(Number(target.value))}
      >
        <option value="" hidden>
          Ready actions for…
        </option>
        {forms.map(({ title }, index) => (
          <option key={title} value={index}>
            {title}
          </option>
        ))}
      </select>
      {hint && (
        <p className="muted small" role="status">
          {hint}
        </p>
      )}
    </>
  );
}
