import './forms.css';
import { CircleAlert, CircleCheck } from 'lucide-react';
import { useEffect, useState, useSyncExternalStore, type ReactNode } from 'react';
import { elementAt, plural, type Element, type Problem } from '../../../engine/language/index.ts';
import { useCommands } from '../../navigation/commands.ts';
import { Facts } from '../../ui/controls.tsx';
import { Tabs } from '../../ui/Tabs.tsx';
import { useComposer } from '../../draft/context.ts';
import { select, useDraft } from '../../draft/draft.ts';
import { isPattern, type Path } from '../../draft/edits.ts';
import { focusSelected } from '../../draft/keyboard.ts';
import { isError, toneOf } from '../../draft/problems.ts';
import { failedOf, useTests, type Tests } from '../../draft/tests.ts';
import { TestsPane } from '../tests/TestsPane.tsx';
import { TextPane } from '../editor/TextPane.tsx';
import { AttributeForm } from './AttributeForm.tsx';
import { NodeForm } from './NodeForm.tsx';
import { NotifyForm } from './NotifyForm.tsx';

const FORMS = ['Node', 'Subscription', 'Notify'] as const;
type Form = (typeof FORMS)[number];
type Tab = Form | 'Tests' | 'XML';

/** From this width on, the XML has a column of its own and needs no tab. */
const wide = matchMedia('(min-width: 1700px)');
const followWidth = (changed: () => void): (() => void) => {
  wide.addEventListener('change', changed);
  return () => wide.removeEventListener('change', changed);
};

/** The form that edits the element at `path`. */
function formOf(root: Element, path: Path | undefined): Form | undefined {
  if (!path || !elementAt(root, path)) return undefined;
  if (!path.length) return 'Subscription';
  return isPattern(root.children[path[0]!]!) ? 'Node' : 'Notify';
}

const KEYS = {
  Arrows: 'Select a node',
  'Enter, Escape': 'Go to its form, and back',
  'Shift+Arrows': 'Move it earlier or later',
  'Ctrl+C, X, V': 'Copy, cut and paste it',
  Delete: 'Delete it',
  'Ctrl+Z': 'Undo',
  'Ctrl+Enter': 'Save and switch on',
};

function NoNode(): ReactNode {
  return (
    <div className="stack">
      <p className="muted">Select a node on the canvas to edit it here.</p>
      <Facts facts={Object.entries(KEYS).map(([keys, what]) => [what, <kbd>{keys}</kbd>])} />
    </div>
  );
}

function Problems({
  tests,
  onShow,
  onTests,
}: {
  tests: Tests;
  onShow: (problem: Problem) => void;
  onTests: () => void;
}): ReactNode {
  const { problems } = useComposer();
  const [failed, count] = [failedOf(tests.outcome), tests.outcome?.results.length ?? 0];
  const isBlank = useDraft(({ root, readable }) => readable && !root.children.length);
  if (isBlank) return null;
  return (
    <section className="problems" aria-label="Problems">
      {(failed > 0 || tests.error) && (
        <button type="button" className="problem" data-tone="bad" onClick={onTests}>
          <CircleAlert />
          <span className="grow">
            {failed
              ? `${failed} of ${plural(count, 'test')} ${failed > 1 ? 'fail' : 'fails'}`
              : 'The tests cannot be run'}
          </span>
        </button>
      )}
      {!problems.length && !failed && !tests.error && (
        <p className="problem" data-tone="good">
          <CircleCheck />
          No problems{count > 0 && `, and ${plural(count, 'test passes', 'tests pass')}`}
        </p>
      )}
      {problems.map((problem, index) => (
        <button
          key={index}
          type="button"
          className="problem"
          data-tone={toneOf([problem])}
          onClick={() => onShow(problem)}
        >
          <CircleAlert />
          <span className="grow">{problem.message}</span>
          <span className="muted number">Line {problem.line}</span>
        </button>
      ))}
    </section>
  );
}

export function Inspector(): ReactNode {
  const { problems } = useComposer();
  const { root, selected, readable } = useDraft();
  const isWide = useSyncExternalStore(followWidth, () => wide.matches);
  const [form, setForm] = useState<Exclude<Tab, 'XML'>>('Node');
  const tests = useTests(!problems.some(isError));
  const [wantsText, setWantsText] = useState(!readable);
  const [shown, setShown] = useState<Problem>();
  const tab = wantsText && !isWide ? 'XML' : form;
  useEffect(
    () =>
      useDraft.subscribe((now, before) => {
        if (now.selected !== before.selected) setForm(formOf(now.root, now.selected) ?? 'Node');
        if (before.readable && !now.readable) setWantsText(true);
      }),
    [],
  );
  function choose(name: Tab): void {
    setShown(undefined);
    setWantsText(name === 'XML');
    if (name !== 'XML') setForm(name);
  }
  function show(problem: Problem): void {
    if (problem.path) select(problem.path);
    else setWantsText(true);
    if (tab === 'XML' || isWide || !problem.path) setShown({ ...problem });
  }
  const names = [...FORMS, 'Tests' as const, ...(isWide ? [] : (['XML'] as const))];
  useCommands(
    names.map((name) => ({ id: `composer.${name}`, title: `Composer: show the ${name} tab`, run: () => choose(name) })),
  );

  function titleOf(name: Tab): ReactNode {
    const faults = problems.filter(({ path, attribute }) => (path?.length || attribute) && formOf(root, path) === name);
    return (
      <span className="row">
        {name}
        {faults.length > 0 && <span className="dot" data-tone={toneOf(faults)} />}
        {name === 'Tests' && (failedOf(tests.outcome) > 0 || tests.error) && <span className="dot" data-tone="bad" />}
      </span>
    );
  }
  return (
    <>
      <section className="pane details" aria-label="Forms">
        <Tabs
          label="Forms"
          tabs={Object.fromEntries(names.map((name) => [name, titleOf(name)]))}
          chosen={tab}
          onChoose={choose}
        />
        {tab === 'XML' ? (
          <TextPane shown={shown} />
        ) : tab === 'Tests' ? (
          <TestsPane tests={tests} />
        ) : (
          <div
            className="scroll padded"
            role="tabpanel"
            aria-label={tab}
            onKeyDown={({ key }) => key === 'Escape' && focusSelected()}
          >
            <fieldset disabled={!readable}>
              {tab === 'Subscription' && <AttributeForm node={root} path={[]} />}
              {tab === 'Notify' && <NotifyForm root={root} />}
              {tab === 'Node' &&
                (selected && formOf(root, selected) === 'Node' ? <NodeForm root={root} path={selected} /> : <NoNode />)}
            </fieldset>
          </div>
        )}
        <Problems tests={tests} onShow={show} onTests={() => choose('Tests')} />
      </section>
      {isWide && (
        <div className="pane text-pane">
          <TextPane shown={shown} />
        </div>
      )}
    </>
  );
}
