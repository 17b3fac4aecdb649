/** The examples in JavaScript. */
import { mkdirSync, symlinkSync, writeFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { expect } from 'vitest';
import { block } from './pages.ts';
import { brokerAndTerminal, example, replacing, untilPrinted } from './rig.ts';

/** Runs it in a project that has the package. */
async function startProgram(text) {
  const running = await brokerAndTerminal();
  mkdirSync(join(running.cwd, 'node_modules'));
  symlinkSync(resolve('.'), join(running.cwd, 'node_modules/tocsin'));
  writeFileSync(join(running.cwd, 'example.mjs'), running.here(text));
  return { ...running, program: running.start('"$NODE" example.mjs') };
}

export default [
  example('the client', [block('client', 'client.drain(')], async ([text]) => {
    const { program, events } = await startProgram(text);
    expect(await program.ended).toEqual({ status: 0, stdout: 'plant/temp { value: 95 }\n', stderr: '' });
    expect(await events('plant/temp')).toHaveLength(1);
  }),

  example('a client that roams', [block('client', 'roam(')], async ([text]) => {
    const { program, publish } = await startProgram(replacing(text, { 'depot.example.com': '127.0.0.1' }));
    await untilPrinted(program, 'van/17/route { urgent: true }', () => publish('van/17/route', { urgent: true }));
  }),

  example('an exchange', [block('plug-ins', 'interaction.register')], async ([text]) => {
    const { cwd, request, signIn, events } = await brokerAndTerminal({
      'package.json': '{"name": "ticket", "version": "1.0.0", "type": "module", "tocsin": {"main": "index.js"}}',
      'index.js': `const manifest = { kind: 'protocol', name: 'ticket', version: '1.0.0', summary: 'Tickets', runtimes: ['node'] };
        export default [{ manifest, start({ broker }) { ${text}; return { ports: {} }; } }];`,
    });
    expect(await (await request('POST', '/api/services', { path: cwd })).json()).not.toHaveProperty('detail');
    const client = await signIn();
    expect(await client.call('ticket-take')).toEqual({ type: 'ticket', number: 1 });
    expect(await client.ask('ticket-take')).toMatchObject({ status: 409 });
    await client.call('ticket-return');
    expect(await client.call('ticket-take')).toEqual({ type: 'ticket', number: 2 });
    expect(await events('tickets/returned')).toHaveLength(1);
  }),
];
