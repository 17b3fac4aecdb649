import './tests.css';
import { CircleAlert, CircleCheck, Download } from 'lucide-react';
import { useRef, type ReactNode } from 'react';
import type { TestResult } from '../../../broker/features/analysis/api/index.ts';
import { listWords } from '../../../engine/language/index.ts';
import { useDraft } from '../../draft/draft.ts';
import { filtersIn } from '../../draft/edits.ts';
import type { Tests } from '../../draft/tests.ts';
import { OwnerBadge } from '../../ownership/OwnerBadge.tsx';
import { Badge, Button, IconButton } from '../../ui/controls.tsx';
import { downloadText } from '../../ui/download.ts';
import { Callout } from '../../ui/states.tsx';

const firstTest = (filter = 'plant/temp'): string => `tests:
  - name: one event alone
    events:
      - { at: 0s, topic: ${JSON.stringify(filter.replace(/[+#]/g, 'any'))}, data: { value: 1 } }
    until: 10m
    matches: []
`;

function Result({
  result: { name, line, failures, notes },
  onShow,
}: {
  result: TestResult;
  onShow: (line: number) => void;
}): ReactNode {
  return (
    <li className="stack tight">
      <button
        type="button"
        className="problem"
        data-tone={failures.length ? 'bad' : 'good'}
        onClick={() => onShow(failures[0]?.line ?? line)}
      >
        {failures.length ? (
          <CircleAlert role="img" aria-label="Fails:" />
        ) : (
          <CircleCheck role="img" aria-label="Passes:" />
        )}
        <span className="grow">{name}</span>
        <span className="muted number">Line {line}</span>
      </button>
      {failures.map(({ message, expected, got, why }, index) => (
        <div key={index} className="stack tight test-failure">
          <p>{message}</p>
          {expected && <p className="mono">Expected {expected}</p>}
          {got && <p className="mono">Got {got}</p>}
          {why.length > 0 && (
            <details>
              <summary>Why</summary>
              {why.map((reason, at) => (
                <p key={at} className="muted">
                  {reason}
                </p>
              ))}
            </details>
          )}
        </div>
      ))}
      {notes.map((note) => (
        <p key={note} className="muted test-failure">
          {note}
        </p>
      ))}
    </li>
  );
}

export function TestsPane({ tests: { text, type, isEdited, outcome, error } }: { tests: Tests }): ReactNode {
  const { root, stored } = useDraft();
  const editor = useRef<HTMLTextAreaElement>(null);
  function show(line: number): void {
    const lines = text.split('\n');
    const start = lines.slice(0, line - 1).reduce((sum, each) => sum + each.length + 1, 0);
    editor.current!.setSelectionRange(start, start + (lines[line - 1]?.length ?? 0));
    editor.current!.focus();
    editor.current!.scrollTop = (editor.current!.scrollHeight * (line - 3)) / lines.length;
  }
  return (
    <div className="pane grow tests" role="tabpanel" aria-label="Tests">
      <div className="scroll stack tight" role="group" aria-label="Results" tabIndex={0}>
        {error && <Callout>{error}</Callout>}
        {!text.trim() && !error && (
          <div className="stack padded">
            <p className="muted">
              A test is some events, and the matches that they should give. It runs as you edit. In Detection, any match
              or “why” becomes one with a click.
            </p>
            <Button disabled={!type} onClick={() => type?.(firstTest(filtersIn(root)[0]))}>
              Write a first test
            </Button>
          </div>
        )}
        {text.trim() && !error && !outcome && <p className="muted padded">They run once the pattern is complete.</p>}
        <ul>
          {outcome?.results.map((result) => (
            <Result key={result.line} result={result} onShow={show} />
          ))}
        </ul>
        {outcome && outcome.unreached.length > 0 && (
          <Callout tone="wait">
            No test reaches {listWords(outcome.unreached.map(({ label, node }) => `${label} (${node})`))}.
          </Callout>
        )}
      </div>
      <div className="bar">
        <h3 className="grow">As YAML</h3>
        {stored !== undefined && <OwnerBadge kind="tests" id={stored} />}
        {isEdited && <Badge tone="wait">not saved</Badge>}
        <IconButton
          icon={Download}
          label="Export the tests"
          disabled={!text.trim()}
          onClick={() => downloadText(`${root.attributes.id ?? 'draft'}.test.yaml`, text, 'application/yaml')}
        />
      </div>
      <textarea
        ref={editor}
        className="mono"
        aria-label="The tests as YAML"
        wrap="off"
        spellCheck={false}
        disabled={!type}
        value={text}
        onChange={({ target }) => type?.(target.value)}
      />
    </div>
  );
}
