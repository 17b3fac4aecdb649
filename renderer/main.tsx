import '@fontsource-variable/inter';
import '@fontsource-variable/jetbrains-mono';
import './ui/tokens.css';
import './ui/base.css';
import './ui/controls.css';
import './ui/cards.css';

/** Each is loaded in a task of its own, since all at once they would stall the window for a fifth of a second. */
const LAYERS = [
  () => import('../engine/language/index.ts'),
  () => import('react-dom/client'),
  () => import('./ui/format.ts'),
];

async function start(): Promise<void> {
  for (const load of LAYERS) await load().then(() => new Promise((resolve) => setTimeout(resolve)));
  const { startConsole } = await import('./app/start.tsx');
  setTimeout(startConsole);
}

void start();
