import { useEffect, useState, type ReactNode } from 'react';
import { elementAt, type Element, type Problem } from '../../../broker/language/index.ts';
import { useSurroundings } from '../context.ts';
import { useDraft } from '../draft.ts';
import { isPattern, type Path } from '../edits.ts';
import { toneOf } from '../problems.ts';
import { AttributeForm } from './AttributeForm.tsx';
import { NodeForm } from './NodeForm.tsx';
import { NotifyForm } from './NotifyForm.tsx';

const TABS = ['Node', 'Subscription', 'Notify'] as const;
type Tab = (typeof TABS)[number];

/** The tab whose form edits the element at `path`. */
function tabOf(root: Element, path: Path | undefined): Tab | undefined {
  if (!path || !elementAt(root, path)) return undefined;
  if (!path.length) return 'Subscription';
  return isPattern(root.children[path[0]!]!) ? 'Node' : 'Notify';
}

export function Inspector(): ReactNode {
  const { problems } = useSurroundings();
  const { root, selected, readable } = useDraft();
  const [tab, setTab] = useState<Tab>('Node');
  useEffect(
    () =>
      useDraft.subscribe((now, before) => {
        if (now.selected !== before.selected) setTab(tabOf(now.root, now.selected) ?? 'Node');
      }),
    [],
  );
  const faultsOf = (name: Tab): Problem[] =>
    problems.filter(({ path, attribute }) => (path?.length || attribute) && tabOf(root, path) === name);
  return (
    <section className="inspector pane" aria-label="Forms">
      <div className="tabs" role="tablist">
        {TABS.map((name) => (
          <button
            key={name}
            type="button"
            role="tab"
            className="row"
            aria-selected={name === tab}
            onClick={() => setTab(name)}
          >
            {name}
            {faultsOf(name).length > 0 && (
              <span className="dot" data-tone={toneOf(faultsOf(name))} title="Has a problem" />
            )}
          </button>
        ))}
      </div>
      <div className="scroll padded" role="tabpanel" aria-label={tab}>
        <fieldset disabled={!readable}>
          {tab === 'Subscription' && <AttributeForm node={root} path={[]} />}
          {tab === 'Notify' && <NotifyForm root={root} />}
          {tab === 'Node' &&
            (selected && tabOf(root, selected) === 'Node' ? (
              <NodeForm root={root} path={selected} />
            ) : (
              <p className="muted">Select a node on the canvas to edit it here.</p>
            ))}
        </fieldset>
      </div>
    </section>
  );
}
