import { useEffect, useEffectEvent, useImperativeHandle, useRef, type ReactNode, type Ref } from 'react';
import type { Problem } from '../../../broker/language/index.ts';
import { useTheme } from '../../app/theme.ts';
import { useSurroundings } from '../context.ts';
import { redo, typeText, undo, useDraft } from '../draft.ts';
import { complete, type Completion } from './completions.ts';
import { KeyCode, KeyMod, MarkerSeverity, Range, applyTheme, editor, languages } from './monaco.ts';

export interface EditorHandle {
  goTo(problem: Problem): void;
}

const FONT = "12px 'JetBrains Mono Variable'";

const OPTIONS: editor.IStandaloneEditorConstructionOptions = {
  language: 'xml',
  ariaLabel: 'The subscription as XML',
  automaticLayout: true,
  fontFamily: "'JetBrains Mono Variable', monospace",
  fontSize: 12,
  lineHeight: 20,
  tabSize: 2,
  wordWrap: 'on',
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

export default function XmlEditor({ ref }: { ref: Ref<EditorHandle> }): ReactNode {
  const { vocabulary, topics, problems } = useSurroundings();
  const theme = useTheme();
  const frame = useRef<HTMLDivElement>(null);
  const view = useRef<editor.IStandaloneCodeEditor>(null);
  const completeAfter = useEffectEvent((before: string) => complete(before, vocabulary, topics));

  useEffect(() => applyTheme(theme), [theme]);

  useEffect(() => {
    const created = editor.create(frame.current!, { ...OPTIONS, value: useDraft.getState().text });
    view.current = created;
    // It would take the > of a condition for a bracket, and paint the tag's own end as a mistake.
    const bracketColorizationOptions = { enabled: false, independentColorPoolPerBracketType: false };
    created.getModel()!.updateOptions({ bracketColorizationOptions });
    void document.fonts.load(FONT).then(() => editor.remeasureFonts());
    const unbind = bindToDraft(created);
    const provider = languages.registerCompletionItemProvider('xml', {
      triggerCharacters: ['<', ' ', '"', '/'],
      provideCompletionItems(model, { lineNumber, column }) {
        const { typed, items } = completeAfter(model.getValueInRange(new Range(1, 1, lineNumber, column)));
        const range = new Range(lineNumber, Math.max(1, column - typed), lineNumber, column);
        return { suggestions: items.map((item) => toSuggestion(item, range)) };
      },
    });
    return () => {
      unbind();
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

  useImperativeHandle(ref, () => ({
    goTo(problem) {
      view.current?.setSelection(rangeOf(problem));
      view.current?.revealLineInCenterIfOutsideViewport(problem.line);
      view.current?.focus();
    },
  }));

  return <div ref={frame} className="xml-editor" />;
}
