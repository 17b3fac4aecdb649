// Three keyed patterns over a made-up syslog: the command `tocsin backtest` against SEC. docs/performance.md has the method.
import { existsSync, writeFileSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { YEAR, simulateLog } from '../support/server-log.js';
import { timed } from '../support/timed.js';
import { inScratchFolder, median } from '../support/tocsin.js';
import { Missing } from './missing.js';

const LINES = 1_000_000;
const TARGET = 10;
/** How often SEC goes through all that it holds, in the log's seconds. Its own default, 1, would slow it a great deal. */
const SWEEP_SECONDS = 600;
const MAX_REPEATS = 3;

const SUBSCRIPTIONS = [
  String.raw`[id guessing] [by extract(message, ' from (\S+)')]
    repeat(server [when app = 'sshd' AND message LIKE 'Failed password %']) [times 5] [within 1m]`,
  `[id brief] [by pid]
    (server [when app = 'sshd' AND message LIKE 'Accepted %']; server [when app = 'sshd' AND message LIKE 'Session closed %']) [within 10s]`,
  `[id stuck] [by pid]
    (server [when app = 'jobs' AND message LIKE 'Started %']; !server [when app = 'jobs' AND message LIKE 'Finished %']) [within 1m]`,
];

/**
 * A line that no rule wants is dropped first, the commonest come next, and a line stops at the rule that takes it.
 * Contexts stand in for Pair rules, which try
 * each open pair on each line. SEC's windows include their end, so each is a second shorter.
 */
const SEC_RULES = String.raw`
type=Suppress
ptype=NRegExp
pattern=sshd|jobs|syslogd

type=SingleWithThreshold
ptype=RegExp
pattern=sshd\[\d+\]: Failed password .* from (\S+)
desc=$1
action=write - guessing $1 %u; reset 0
window=59
thresh=5

type=Single
ptype=RegExp
pattern=sshd\[(\d+)\]: Accepted\s
desc=-
action=create session$1 9

type=Single
ptype=RegExp
pattern=sshd\[(\d+)\]: Session closed\s
context=session$1
desc=-
action=write - brief $1 %u; delete session$1

type=Single
ptype=RegExp
pattern=jobs\[(\d+)\]: Started\s
desc=-
action=create job$1 59 (write - stuck $1)

type=Single
ptype=RegExp
pattern=jobs\[(\d+)\]: Finished\s
context=job$1
desc=-
action=delete job$1

type=Single
ptype=RegExp
pattern=syslogd: -- MARK (\d+)
desc=-
action=lcall %o $1 -> (sub { $LogClock::now = 0 + $_[0] })
`;

/** SEC knows only the wall clock. This runs it unchanged, with Perl's `time` giving the log's last mark. */
const ON_THE_LOGS_CLOCK =
  '$LogClock::now = 0; BEGIN { *CORE::GLOBAL::time = sub () { $LogClock::now } } do shift; die $@';

/** A match as SEC's rules write it. SEC tells of an absence only at its next sweep, so that has no time. Its key comes once. */
function asSecWrites(line) {
  const { subscription, key, time } = JSON.parse(line);
  return subscription === 'stuck' ? `stuck ${key}` : `${subscription} ${key} ${Date.parse(time) / 1000}`;
}

function checkSame(ours, theirs) {
  const [these, those] = [ours.toSorted(), theirs.toSorted()];
  const at = [...these, undefined].findIndex((match, index) => match !== those[index]);
  if (at >= 0) throw new Error(`The matches differ: Tocsin has "${these[at]}" where SEC has "${those[at]}".`);
  if (new Set(these.map((match) => match.split(' ')[0])).size < SUBSCRIPTIONS.length)
    throw new Error('A pattern never matched.');
}

async function compare(folder, sec, repeats) {
  const [log, rules, output] = ['server.log', 'rules.sec', 'matches'].map((name) => join(folder, name));
  writeFileSync(log, simulateLog(LINES, SWEEP_SECONDS));
  writeFileSync(rules, SEC_RULES);
  const [first, ...others] = SUBSCRIPTIONS;
  const backtest = ['backtest', first, log, '--year', `${YEAR}`, ...others.flatMap((text) => ['--with', text])];
  const secFlags = [`--conf=${rules}`, `--input=${log}`, '--notail', `--cleantime=${SWEEP_SECONDS}`, '--debug=3'];
  const rates = { tocsin: [], sec: [] };
  let matches;
  for (let round = 0; round < Math.min(repeats, MAX_REPEATS); round++) {
    const ours = await timed([process.execPath, 'dist/cli.cjs', ...backtest], output);
    const theirs = await timed(['perl', '-e', ON_THE_LOGS_CLOCK, '--', sec, ...secFlags], output);
    checkSame(ours.lines.map(asSecWrites), theirs.lines);
    matches = ours.lines.length;
    rates.tocsin.push(LINES / ours.seconds);
    rates.sec.push(LINES / theirs.seconds);
  }
  const [tocsin, other] = [median(rates.tocsin), median(rates.sec)];
  const what = `${matches.toLocaleString('en-US')} equal matches`;
  const ratio = tocsin / other;
  return [{ what, tocsin, other, otherName: 'SEC', unit: 'lines/s', ratio, goal: TARGET, met: ratio >= TARGET }];
}

export const rows = [
  {
    id: 'patterns',
    work: 'Keyed patterns (sequence, repeat, absence) over a million-line log',
    target: `${TARGET} times SEC, with the same matches`,
    async run({ repeats }) {
      const sec = process.env.PATH.split(delimiter)
        .map((folder) => join(folder, 'sec'))
        .find(existsSync);
      if (!sec) throw new Missing('SEC', 'apt install sec');
      return inScratchFolder((folder) => compare(folder, sec, repeats));
    },
  },
];
