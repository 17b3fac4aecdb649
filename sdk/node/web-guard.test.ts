import { hostname } from 'node:os';
import { expect, test } from 'vitest';
import { WebGuard } from './web-guard.ts';

const local = new WebGuard({ host: '127.0.0.1', origins: ['https://tocsin.example'] });
const open = new WebGuard({ host: '0.0.0.0', origins: [] });

test.each(['localhost', 'LOCALHOST.:4770', '127.0.0.1:4770', '[::1]:4770', 'tocsin.example'])(
  'answers to %s',
  (host) => {
    expect(local.check({ host })).toBeUndefined();
  },
);

test.each([undefined, 'other.example', '127.0.0.1.example', 'localhost@other.example', '192.0.2.1'])(
  'on loopback, does not answer to %s',
  (host) => expect(() => local.check({ host })).toThrow('does not answer to the host'),
);

test('on another address it also answers to any IP address, and to the computer’s name', () => {
  for (const host of ['192.0.2.1:4770', '[2001:db8::1]', hostname()]) expect(open.check({ host })).toBeUndefined();
  expect(() => open.check({ host: 'other.example' })).toThrow('does not answer');
});

test('an origin is the same one, a listed one, or refused', () => {
  const check = (origin) => local.check({ host: 'localhost:4770', origin });
  expect(check('http://localhost:4770')).toBeUndefined();
  expect(check('https://tocsin.example')).toBe('https://tocsin.example');
  for (const origin of ['http://localhost:3000', 'http://tocsin.example', 'null', '']) {
    expect(() => check(origin)).toThrow('may not call');
  }
});
