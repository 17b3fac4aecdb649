/** Monaco, with only the parts that a page of XML needs. */
import 'monaco-editor/editor/browser/coreCommands.js';
import 'monaco-editor/editor/contrib/suggest/browser/suggestController.js';
import 'monaco-editor/features/clipboard/register.js';
import 'monaco-editor/features/codicon/register.js';
import 'monaco-editor/features/comment/register.js';
import 'monaco-editor/features/find/register.js';
import 'monaco-editor/features/hover/register.js';
import 'monaco-editor/features/linesOperations/register.js';
import 'monaco-editor/features/snippet/register.js';
import 'monaco-editor/features/toggleTabFocusMode/register.js';
import 'monaco-editor/features/wordOperations/register.js';
import 'monaco-editor/languages/definitions/xml/register.js';
import { editor } from 'monaco-editor/editor.js';
import EditorWorker from 'monaco-editor/editor/editor.worker.js?worker';
import type { Theme } from '../../ui/theme.ts';
import { colourOf } from '../../ui/Chart.tsx';

export { KeyCode, KeyMod, MarkerSeverity, Range, editor, languages } from 'monaco-editor/editor.js';

self.MonacoEnvironment = { getWorker: () => new EditorWorker() };

/** Monaco takes only hexadecimal. */
function hexOf(token: string): string {
  const channels = colourOf(token).match(/\d+/g)!.slice(0, 3);
  return `#${channels.map((channel) => Number(channel).toString(16).padStart(2, '0')).join('')}`;
}

const SYNTAX = {
  tag: 'accent',
  'attribute.name': 'muted',
  'attribute.value': 'event',
  delimiter: 'faint',
  comment: 'faint',
  'comment.content': 'faint',
  'string.escape': 'operator',
};

const SURFACES = {
  'editor.background': 'surface',
  'editor.foreground': 'text',
  'editor.lineHighlightBackground': 'ground',
  'editorLineNumber.foreground': 'faint',
  'editorLineNumber.activeForeground': 'text',
  'editorIndentGuide.background1': 'line',
  'editorIndentGuide.activeBackground1': 'line-strong',
  'editorWidget.background': 'raised',
  'editorWidget.border': 'line-strong',
  'editorError.foreground': 'bad',
  'editorWarning.foreground': 'wait',
};

let applied: Theme | undefined;

export function applyTheme(theme: Theme): void {
  // Setting it again would have the browser work out the style of the whole page anew.
  if (theme === applied) return;
  applied = theme;
  editor.defineTheme('tocsin', {
    base: theme === 'dark' ? 'vs-dark' : 'vs',
    inherit: true,
    rules: Object.entries(SYNTAX).map(([token, name]) => ({ token: `${token}.xml`, foreground: hexOf(name) })),
    colors: Object.fromEntries(Object.entries(SURFACES).map(([part, name]) => [part, hexOf(name)])),
  });
  editor.setTheme('tocsin');
}
