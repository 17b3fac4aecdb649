import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'vitest';
import { freePorts } from '../../scripts/setup/ports.js';
import { block } from '../docs/pages.ts';
import { temporaryFolder } from './folder.ts';
import { findProgram, needs } from './needs.ts';
import { startPeer } from './peer.ts';

const KEY = 'a-key-for-the-tests';

/** Debian's Kannel on loopback, bound to the test's SMSC, until the test ends. Gives the settings of `channel.sms` for it, and its log. */
export async function startKannel(context, smsc) {
  needs(context, findProgram('bearerbox') && findProgram('smsbox'), 'kannel');
  const [admin, boxes, sendsms, callbackPort] = await freePorts(4);
  const { host, port, systemId, password } = smsc.settings.smpp;
  const file = join(temporaryFolder(), 'kannel.conf');
  const recipe = block('notifications', 'sendsms-user')
    .body.replace('4780', callbackPort)
    .replace('KEY', KEY)
    .replace(/(?<=http-queue-delay = )\d+/, '1')
    .replace(
      'group = smsbox',
      `$&\nbearerbox-host = 127.0.0.1\nsendsms-port = ${sendsms}\nsendsms-interface = 127.0.0.1`,
    );
  writeFileSync(
    file,
    `group = core
admin-port = ${admin}
admin-interface = 127.0.0.1
admin-password = admin
smsbox-port = ${boxes}
smsbox-interface = 127.0.0.1

group = smsc
smsc = smpp
smsc-id = test
host = ${host}
port = ${port}
transceiver-mode = true
smsc-username = ${systemId}
smsc-password = ${password}
system-type = test

${recipe}`,
  );
  const run = (program, ready) => startPeer(findProgram(program), [file], { ready });
  await run('bearerbox', /Start-up done/);
  await expect.poll(() => smsc.bound.size).toBe(1);
  const smsbox = await run('smsbox', /Connected to bearerbox/);
  const kannel = {
    url: `http://127.0.0.1:${sendsms}`,
    username: 'tocsin',
    password: 'secret',
    callbackKey: KEY,
    callbackPort,
  };
  return { settings: { via: 'kannel', from: '4770', kannel }, log: smsbox.output };
}
