import { diffLines } from 'diff';
import { useMemo, type ReactNode } from 'react';

/** So many lines stay around each change. */
const CONTEXT = 8;
const MOST_LINES = 1000;
const PATIENCE = 50;

type Line = { mark: ' ' | '+' | '−' | '…'; text: string };

function linesOf(before: string, after: string): Line[] | undefined {
  const ended = (text: string): string => (text.endsWith('\n') ? text : `${text}\n`);
  return diffLines(ended(before), ended(after), { timeout: PATIENCE })?.flatMap(({ added, removed, value }) => {
    const lines = value.slice(0, -1).split('\n');
    const marked = lines.map((text): Line => ({ mark: added ? '+' : removed ? '−' : ' ', text }));
    if (added || removed || lines.length <= 3 * CONTEXT) return marked;
    const skipped: Line = {
      mark: '…',
      text: `${(lines.length - 2 * CONTEXT).toLocaleString('en')} lines that are the same`,
    };
    return [...marked.slice(0, CONTEXT), skipped, ...marked.slice(-CONTEXT)];
  });
}

/** Two texts, line by line. */
export function Diff({ before, after }: { before: string; after: string }): ReactNode {
  const lines = useMemo(() => linesOf(before, after), [before, after]);
  if (before === after) return <p className="code muted">They are the same.</p>;
  if (!lines) return <p className="code muted">They differ in too many lines to compare.</p>;
  return (
    <pre className="code changes">
      {lines.slice(0, MOST_LINES).map(({ mark, text }, index) => (
        <div key={index} data-tone={{ '+': 'good', '−': 'bad', '…': 'plain', ' ': undefined }[mark]}>
          {mark} {text}
        </div>
      ))}
      {lines.length > MOST_LINES && <div data-tone="plain">… and {lines.length - MOST_LINES} more lines</div>}
    </pre>
  );
}
