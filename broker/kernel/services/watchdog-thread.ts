/** Notes which plug-in's code the broker is stuck in, while it is stuck. Only another thread can see that. */
import { rmSync, writeFileSync } from 'node:fs';
import { Session } from 'node:inspector';
import { join } from 'node:path';
import { workerData } from 'node:worker_threads';
import { CULPRIT_FILE, RUNNING, pluginFolderIn } from './culprit.ts';

const LOOK_EVERY = 500;
/** Counted in looks and not in time, so that a computer that slept does not seem to hang. */
const LOOKS_UNTIL_STUCK = 6;

const { pulse, plugins } = workerData as { pulse: Int32Array; plugins: string };
let [last, still] = [0, 0];
let note: string | undefined;

function lookAtStack(): void {
  const session = new Session();
  const scripts = new Map<string, string>();
  session.connectToMainThread();
  session.on('Debugger.scriptParsed', ({ params }) => scripts.set(params.scriptId, params.url));
  session.once('Debugger.paused', ({ params }) => {
    const folder = pluginFolderIn(params.callFrames.map(({ location }) => scripts.get(location.scriptId)).join('\n'));
    try {
      // A note that is there already says more: which service was starting.
      if (folder) writeFileSync(join(plugins, folder, CULPRIT_FILE), RUNNING, { flag: 'wx' });
      note = folder && join(plugins, folder, CULPRIT_FILE);
    } catch {
      note = undefined;
    }
    session.post('Debugger.resume', () => session.disconnect());
  });
  session.post('Debugger.enable', () => session.post('Debugger.pause'));
}

setInterval(() => {
  const now = Atomics.load(pulse, 0);
  still = now === last ? still + 1 : 0;
  last = now;
  if (still === LOOKS_UNTIL_STUCK) lookAtStack();
  if (still > 0 || !note) return;
  // It was only slow.
  rmSync(note, { force: true });
  note = undefined;
}, LOOK_EVERY);
