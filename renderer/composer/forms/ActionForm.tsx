import type { ReactNode } from 'react';
import { elementAt, isAction, printXml, stringifyJson, type Element } from '../../../engine/language/index.ts';
import { usePoll } from '../../connection/calls.ts';
import { useComposer } from '../../draft/context.ts';
import { editTree, useDraft } from '../../draft/draft.ts';
import { samePath, setText, type Path } from '../../draft/edits.ts';
import { isError, useSettled } from '../../draft/problems.ts';
import { TextField } from '../../ui/controls.tsx';
import { AttributeForm } from './AttributeForm.tsx';

const MOST_ROWS = 12;
const SELDOM = ['type', 'retain', 'qos', 'method'];

/** The subscription with this action alone, so that another's mistake does not hide its preview. */
function alone(root: Element, path: Path): Element {
  const notify = root.children[path[0]!]!;
  const children = notify.children.filter((child) => !isAction(child.tag) || child === elementAt(root, path));
  return { ...root, children: [...root.children.filter(({ tag }) => tag !== 'notify'), { ...notify, children }] };
}

function Preview({ path }: { path: Path }): ReactNode {
  const { fields, problems } = useComposer();
  const root = useDraft((draft) => draft.root);
  const text = useSettled(printXml(alone(root, path)));
  const event = Object.fromEntries(
    [...fields.values()].flat().map(({ name, values }) => [name, values[0]?.value ?? null]),
  );
  const key = event[root.attributes.by?.trim() ?? ''];
  const isWrong = problems.some((each) => isError(each) && samePath(each.path, path));
  const input = {
    text,
    event: JSON.parse(stringifyJson(event)) as Record<string, never>,
    key: typeof key === 'string' || typeof key === 'number' ? String(key) : undefined,
  };
  const { data, error } = usePoll('actions.preview', isWrong ? undefined : input, Infinity);
  const action = isWrong || error ? undefined : data?.[0];
  return (
    <div className="action-preview" role="group" aria-label="Preview">
      <span className="muted small">
        {action ? 'For a made-up match, it would send' : 'A preview comes once the subscription has no errors.'}
      </span>
      {action?.error ? (
        <p className="loss small">{action.error}</p>
      ) : (
        action && (
          <pre className="mono">
            <strong>{action.publish ?? `${action.method} ${action.call}${action.path}`}</strong>
            {`\n${action.body}`}
          </pre>
        )
      )}
    </div>
  );
}

/** Where and when come first, then the body and its preview, and last what is seldom changed. */
export function ActionForm({ node, path }: { node: Element; path: Path }): ReactNode {
  const { problems } = useComposer();
  const { text = '' } = node;
  return (
    <div className="stack">
      <AttributeForm node={node} path={path} only={(name) => !SELDOM.includes(name)} />
      <TextField
        label="Body"
        hint="Sent exactly, with {{ event.value }} and the like filled in"
        error={problems.find((each) => !each.attribute && samePath(each.path, path))?.message}
        className="mono"
        rows={Math.min(MOST_ROWS, text.split('\n').length + 1)}
        value={text}
        onText={(body) => editTree((root) => setText(root, path, body), `${path.join()} body`)}
      />
      <Preview path={path} />
      <AttributeForm node={node} path={path} only={(name) => SELDOM.includes(name)} />
    </div>
  );
}
