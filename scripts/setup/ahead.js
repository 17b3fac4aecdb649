// Does early what `npm test` would do in turn, so that CI can wait for several things at once: `programs` or `downloads`.
import { downloadElectron } from './electron.js';
import { provideFlink } from './flink.js';
import { PEERS } from './peers.js';
import { providePrograms } from './programs.js';

if (process.argv[2] === 'programs')
  providePrograms({ ...PEERS, chromium: ['chromium'], 'xvfb-run': ['xvfb', 'xauth'] });
else {
  downloadElectron();
  await provideFlink();
}
