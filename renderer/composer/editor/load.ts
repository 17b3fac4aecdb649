import { nextTask } from '../../ui/slices.ts';

/** Each is most of what the next one imports. The bundler cuts Monaco along them, so any order gives a working editor. */
const LAYERS = [
  () => import('monaco-editor/editor/common/model/textModel.js'),
  () => import('monaco-editor/editor/browser/view.js'),
  () => import('monaco-editor/editor/browser/widget/codeEditor/codeEditorWidget.js'),
  () => import('monaco-editor/platform/list/browser/listService.js'),
  () => import('monaco-editor/editor/standalone/browser/standaloneServices.js'),
  () => import('monaco-editor/editor.js'),
  () => import('monaco-editor/editor/contrib/suggest/browser/suggestController.js'),
];

/** Monaco would hold the page up if it were run in one go, so it is run a layer at a time, and then started. */
export async function loadEditor(): Promise<typeof import('./XmlEditor.tsx')> {
  for (const load of LAYERS) {
    await load();
    await nextTask();
  }
  const loaded = await import('./XmlEditor.tsx');
  await loaded.warmUp();
  return loaded;
}
