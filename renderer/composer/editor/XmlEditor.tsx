import { useEffect, useEffectEvent, useRef, type ReactNode } from 'react';
import { elementAt, readDocument, type Problem } from '../../../engine/language/index.ts';
import { useTheme } from '../../ui/theme.ts';
import { call } from '../../connection/calls.ts';
import { afterFrame, nextTask } from '../../ui/slices.ts';
import { readyId, useSource } from '../../draft/backtest-source.ts';
import { useComposer } from '../../draft/context.ts';
import { redo, typeText, undo, useDraft } from '../../draft/draft.ts';
import { MOST_TOPICS, findTopics } from '../../draft/topics.ts';
import { complete, type Completion } from './completions.ts';
import { KeyCode, KeyMod, MarkerSeverity, Range, applyTheme, editor, languages } from './monaco.ts';

const FONT = "12px 'JetBrains Mono Variable'";

const OPTIONS: editor.IStandaloneEditorConstructionOptions = {
  language: 'xml',
  ariaLabel: 'The subscription as XML. Ctrl+M makes Tab leave the editor.',
  automaticLayout: true,
  fontFamily: "'JetBrains Mono Variable', monospace",
  fontSize: 12,
  lineHeight: 20,
  tabSize: 2,
  wordWrap: 'on',
  wordWrapBreakAfterCharacters: ' ',
  folding: false,
  wrappingIndent: 'deepIndent',
  minimap: { enabled: false },
  lineNumbersMinChars: 3,
  lineDecorationsWidth: 12,
  overviewRulerLanes: 0,
  padding: { top: 10 },
  scrollBeyondLastLine: false,
  scrollbar: { verticalScrollbarSize: 8, useShadows: false },
  fixedOverflowWidgets: true,
  wordBasedSuggestions: 'off',
  quickSuggestions: { other: 'on', strings: 'on' },
  // A < that closed itself would leave a stray > after a completed tag.
  autoClosingBrackets: 'never',
  matchBrackets: 'never',
};

const { CompletionItemKind: Kind, CompletionItemInsertTextRule: Rule } = languages;
const KINDS = {
  tag: Kind.Class,
  attribute: Kind.Property,
  value: Kind.Value,
  field: Kind.Field,
  function: Kind.Function,
};

function toSuggestion({ kind, label, detail, snippet }: Completion, range: Range): languages.CompletionItem {
  return {
    kind: KINDS[kind],
    label,
    detail,
    range,
    insertText: snippet ?? label,
    insertTextRules: snippet ? Rule.InsertAsSnippet : Rule.None,
    sortText: `${kind} ${label}`,
    command: snippet?.includes('"') ? { id: 'editor.action.triggerSuggest', title: 'Suggest a value' } : undefined,
  };
}

function rangeOf({ line, column, endLine, endColumn }: Problem): Range {
  return new Range(line, column, endLine, endColumn);
}

/** Marks the line of the node that is selected on the canvas. */
function followSelection(view: editor.IStandaloneCodeEditor): () => void {
  const marks = view.createDecorationsCollection();
  function mark(): void {
    const { text, selected } = useDraft.getState();
    const { document } = readDocument(text);
    const start = document && selected && document.spans.get(elementAt(document.root, selected)!)?.name.start;
    if (start === undefined) return marks.clear();
    const { lineNumber } = view.getModel()!.getPositionAt(start);
    marks.set([
      {
        range: new Range(lineNumber, 1, lineNumber, 1),
        options: { isWholeLine: true, linesDecorationsClassName: 'chosen-line' },
      },
    ]);
    if (!view.hasTextFocus()) view.revealLineInCenterIfOutsideViewport(lineNumber);
  }
  mark();
  return useDraft.subscribe(mark);
}

/** Keeps the editor and the draft in step, both ways. Returns what ends that. */
function bindToDraft(view: editor.IStandaloneCodeEditor): () => void {
  const valueOf = (): string => view.getValue({ lineEnding: '\n', preserveBOM: false });
  let following = false;
  view.onDidChangeModelContent(() => following || typeText(valueOf()));
  // The canvas and the editor share one history.
  view.addCommand(KeyMod.CtrlCmd | KeyCode.KeyZ, undo);
  view.addCommand(KeyMod.CtrlCmd | KeyMod.Shift | KeyCode.KeyZ, redo);
  view.addCommand(KeyMod.CtrlCmd | KeyCode.KeyY, redo);
  return useDraft.subscribe(({ text }) => {
    if (text === valueOf()) return;
    const place = view.saveViewState();
    following = true;
    view.setValue(text);
    following = false;
    view.restoreViewState(place);
  });
}

/** What only the first editor costs is paid beforehand, in tasks of its own: Monaco's services, its widgets and the font. */
export async function warmUp(): Promise<void> {
  // Monaco measures the font once. If it cannot be had, that is the fallback, which is then the one that shows.
  await document.fonts.load(FONT).catch(() => undefined);
  await nextTask();
  languages.getLanguages();
  await nextTask();
  applyTheme(useTheme.getState());
  await nextTask();
  const model = editor.createModel('<subscription/>', 'xml');
  await nextTask();
  const unseen = editor.create(document.createElement('div'), { ...OPTIONS, model: null });
  // It has added style sheets, which the next step would otherwise have to apply to the whole page.
  await afterFrame();
  unseen.setModel(model);
  await afterFrame();
  unseen.dispose();
  model.dispose();
}

export default function XmlEditor({ shown }: { shown: Problem | undefined }): ReactNode {
  const { vocabulary, fields, problems } = useComposer();
  const theme = useTheme();
  const frame = useRef<HTMLDivElement>(null);
  const view = useRef<editor.IStandaloneCodeEditor>(null);
  const completeAfter = useEffectEvent((before: string) =>
    complete(before, vocabulary, {
      // Completion is only an aid, so without an answer it offers less and says nothing.
      topics: (search) => findTopics(search).catch(() => []),
      async fields(filter) {
        if (!filter) return [...fields.values()].flat();
        const asked = call('fields.list', { topics: [filter], file: readyId(useSource.getState().file) });
        return (await asked.catch(() => []))[0]?.fields ?? [];
      },
    }),
  );

  useEffect(() => applyTheme(theme), [theme]);

  useEffect(() => {
    const created = editor.create(frame.current!, { ...OPTIONS, value: useDraft.getState().text });
    view.current = created;
    // It would take the > of a condition for a bracket, and paint the tag's own end as a mistake.
    const bracketColorizationOptions = { enabled: false, independentColorPoolPerBracketType: false };
    created.getModel()!.updateOptions({ bracketColorizationOptions });
    const unbind = bindToDraft(created);
    const unfollow = followSelection(created);
    const provider = languages.registerCompletionItemProvider('xml', {
      triggerCharacters: ['<', ' ', '"', '/'],
      async provideCompletionItems(model, { lineNumber, column }) {
        const { typed, items } = await completeAfter(model.getValueInRange(new Range(1, 1, lineNumber, column)));
        const range = new Range(lineNumber, Math.max(1, column - typed), lineNumber, column);
        // The broker gives only so many topics, so a long list is asked for again as more is typed.
        return { suggestions: items.map((item) => toSuggestion(item, range)), incomplete: items.length >= MOST_TOPICS };
      },
    });
    return () => {
      unbind();
      unfollow();
      provider.dispose();
      created.dispose();
    };
  }, []);

  useEffect(() => {
    const markers = problems.map((problem) => ({
      ...rangeOf(problem),
      message: problem.message,
      severity: problem.severity === 'error' ? MarkerSeverity.Error : MarkerSeverity.Warning,
    }));
    editor.setModelMarkers(view.current!.getModel()!, 'tocsin', markers);
  }, [problems]);

  useEffect(() => {
    if (!shown) return;
    view.current?.setSelection(rangeOf(shown));
    view.current?.revealLineInCenterIfOutsideViewport(shown.line);
    view.current?.focus();
  }, [shown]);

  return <div ref={frame} className="xml-editor" />;
}
