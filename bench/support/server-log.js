import { seeded } from '../../conformance/seeded.ts';

export const YEAR = 2026;
const START = Date.UTC(YEAR, 0, 15);
const LINES_PER_SECOND = 100;
const USERS = ['root', 'admin', 'deploy', 'backup', 'test', 'git', 'oracle', 'ubuntu'];

/**
 * A made-up syslog of 50 hosts. About half of its lines concern a pattern: failed logins, sessions and jobs. Each second
 * begins with a line `-- MARK n --`, and the last comes after `quietSeconds` of silence.
 */
export function simulateLog(lineCount, quietSeconds) {
  const random = seeded(9);
  const lines = [];
  /** By second: the lines that end a session or a job. */
  const endings = new Map();
  let [second, stamp, serial] = [0, '', 1000];
  const address = (n) => `10.${n >> 16}.${(n >> 8) & 255}.${n & 255}`;
  const write = (line) => lines.push(`${stamp} ${line}`);

  function mark() {
    stamp = `Jan ${new Date(START + second * 1000).toISOString().slice(8, 19).replace('T', ' ')}`;
    write(`logs syslogd: -- MARK ${START / 1000 + second} --`);
  }

  function endAfter(seconds, line) {
    endings.set(second + seconds, [...(endings.get(second + seconds) ?? []), line]);
  }

  function writeOne() {
    const [host, user, pid, kind] = [`web-${random(50)}`, USERS[random(USERS.length)], serial++, random(100)];
    if (kind < 25) {
      // A few addresses at a time try again and again, among many that fail once or twice.
      const from = address(random(4) ? 100_000 + random(20_000) : second + random(60));
      write(`${host} sshd[${pid}]: Failed password for ${user} from ${from} port ${1024 + random(60_000)} ssh2`);
    } else if (kind < 33) {
      const from = address(200_000 + random(5000));
      write(`${host} sshd[${pid}]: Accepted publickey for ${user} from ${from} port ${1024 + random(60_000)} ssh2`);
      endAfter(1 + random(300), `${host} sshd[${pid}]: Session closed for user ${user}`);
    } else if (kind < 41) {
      write(`${host} jobs[${pid}]: Started job ${pid} for ${user}`);
      if (random(50)) endAfter(1 + random(62), `${host} jobs[${pid}]: Finished job ${pid} with status 0`);
    } else if (kind < 70) write(`${host} kernel: eth0: dropped ${random(900)} packets from ${address(random(99_999))}`);
    else write(`${host} postfix/smtp[${pid}]: ${pid.toString(16)}: relay=mail, delay=${random(90)}, status=sent`);
  }

  for (; lines.length < lineCount - 1; second++) {
    const end = Math.min(lines.length + LINES_PER_SECOND, lineCount - 1);
    mark();
    for (const line of endings.get(second) ?? []) if (lines.length < end) write(line);
    endings.delete(second);
    while (lines.length < end) writeOne();
  }
  second += quietSeconds;
  mark();
  return `${lines.join('\n')}\n`;
}
