/** A busy broker with an account that may not read `hr/`, and inputs with which that account can try any call. */
import fc from 'fast-check';
import { z } from 'zod';
import { reachingBroker } from '../notifications/rig.ts';
import { login } from '../stomp/client.ts';
import { connectMqtt } from '../support/mqtt.ts';

export const SECRET = 'topsecret';
export const PASSWORD = 'a long one';
export const RIGHTS = {
  'all but hr': ['#', '!hr/#', '!queue/hr/#'],
  'only the plant': ['plant/#', 'matches/#', 'queue/plant/#', '$tocsin/desktop', '$tocsin/people/#'],
};
const PUBLISH = ['plant/#', 'queue/plant/#'];

const sending = (pattern, to, more = '') =>
  `[by k] ${pattern} ==> Notify [cleared true] { field [name v] [value v], send [to ${to}] ${more}, send [to desktop] }`;
const HIDDEN = {
  pay: sending('state(hr/pay) [when v > 5]', 'hr-team', '[template hr-note]'),
  late: sending('state(hr/pay) [when v > 2]', 'hr-head', '[after 30s]'),
  quiet: sending('silence(hr/pay) [for 20s]', 'nobody'),
  offered: sending('state(hr/pay) [when v > 1]', 'offer:7'),
  band: "hr/pay [when v > lookup('bands', 'top', 'max')] ==> Notify[Persistent-Pull] plant/open",
  mixed: '(plant/temp [when v > 3]; !hr/pay) [within 5s] ==> Notify[Pull]',
  chained: 'matches/pay ==> Notify plant/chained',
  edge: '[at publisher] [clock event] repeat(hr/pay [when v = 77]) [times 2]',
};
export const HIDDEN_IDS = Object.keys(HIDDEN);

/** Both topics' events, in one order. A broker without the forbidden ones leaves those of `hr/` out. */
export const scriptOf = (seed) =>
  fc.sample(
    fc.record({
      topic: fc.constantFrom('plant/temp', 'hr/pay', 'hr/pay'),
      k: fc.constantFrom(1, 2),
      v: fc.nat(9),
      retained: fc.boolean(),
    }),
    { seed, numRuns: 30 },
  );

export async function world({ forbidden, role, subscribe }) {
  const started = await reachingBroker();
  const { broker, call, put, person, pass } = started;
  const narrow = broker.api.as({ name: 'narrow', role });
  await call('accounts.put', { name: 'narrow', role, subscribe, publish: PUBLISH, password: PASSWORD });
  const { token } = await call('tokens.create', { name: 'narrow' });
  for (const name of ['bands', 'limits'])
    await call('tables.put', { name, columns: ['key', 'max'], rows: [['top', 4]] });
  for (const name of ['hr-note', 'plant-note'])
    await call('templates.put', { name, wordings: { default: { text: '{{ key }} {{ event.note }}' } } });
  for (const number of [7, 8]) await call('offers.put', { number, title: 'Offer' });
  await person('hr-clerk', ['pager:hr-1'], { groups: ['hr-team'] });
  await person('hr-head', ['pager:hr-2']);
  await person('hr-reader', ['pager:hr-3'], { choices: [{ offer: 7, values: {} }] });
  await person('fitter', ['pager:plant-1'], { groups: ['plant-team'] });
  await person('hr-duty', ['pager:hr-4']);
  for (const [name, member] of [
    ['hr-rota', 'hr-duty'],
    ['plant-rota', 'fitter'],
  ])
    await call('rotas.put', { name, members: [member], start: '2026-01-01T09:00' });
  await call('history.put', { topic: '#', maxAge: '1h' });
  await put('hot', sending('state(plant/temp) [when v > 5]', 'plant-team', '[template plant-note]'));
  await put('lost', 'plant/temp [when v > 7] ==> Notify[Pull] { send [to nobody-else] }');
  await call('mutes.create', { subscription: 'lost', key: 'none', for: '1h' });
  await call('types.put', { topic: 'plant/typed', fields: [{ name: 'v', type: 'double' }] });
  if (role === 'analyst') await narrow.call('subscriptions.put', { id: 'own', text: 'matches/#' });

  const send = (topic, data, more = {}) => call('events.publish', { topic, body: JSON.stringify(data), ...more });
  const stomp = await login(broker.ports.stomp, { login: 'admin', passcode: started.token });
  if (forbidden) {
    for (const [id, text] of Object.entries(HIDDEN)) await put(id, text);
    for (const id of ['moved', 'reused'])
      await put(id, `[by k] hr/pay [when note = '${SECRET}'] ==> Notify[Pull] { send [to desktop] }`);
    await call('mutes.create', { subscription: 'pay', key: `${SECRET}-9`, for: '1h' });
    await call('types.put', { topic: 'hr/typed', fields: [{ name: SECRET, type: 'double' }] });
    const clerk = await connectMqtt(broker, {
      username: 'admin',
      password: started.token,
      clientId: SECRET,
      clean: false,
    });
    await clerk.subscribeAsync('hr/#', { qos: 1 });
  }

  async function play(steps) {
    for (const { topic, k, v, retained } of steps) {
      const isHr = topic.startsWith('hr/');
      const note = isHr ? SECRET : 'plain';
      const branch = topic.split('/')[0];
      if (forbidden || !isHr) {
        await send(topic, { k: `${note}-${k}`, v, note }, { retained });
        if (v === 0)
          await send(`${branch}/typed`, { v: note, [SECRET]: isHr ? note : undefined }).catch(() => undefined);
        if (v === 1) await stomp.send(`/queue/${branch}.jobs`, note, { persistent: 'true' });
      }
      await pass(1000);
    }
  }

  return {
    ...{ ...started, narrow, narrowToken: token, play },
    async run(script) {
      await play(script.slice(0, 15));
      // One is edited, and one deleted and made anew, so that each now reads only what the account may.
      if (forbidden) await call('subscriptions.delete', { id: 'reused' });
      for (const id of ['moved', 'reused']) await put(id, '[by k] plant/temp ==> Notify[Pull] { send [to desktop] }');
      if (forbidden) await call('inbox.acknowledge', { subscription: 'offered' });
      await play(script.slice(15));
    },
  };
}

const base64 = (text) => Buffer.from(text).toString('base64');
const SUBSCRIPTIONS = ['hot', 'lost', 'moved', 'reused', 'own', 'pai', ...HIDDEN_IDS];
const RECIPIENTS = ['fitter', 'hr-clerk', 'hr-head', 'hr-reader', 'me', 'nobody'];
const NAMES = [
  'limits',
  'bands',
  'plant-note',
  'hr-note',
  'plant-team',
  'hr-team',
  'plant-rota',
  'hr-rota',
  'plant/jobs',
  'hr/jobs',
  'DLQ/plant/jobs',
  'nobody',
];
const TOPICS = ['#', 'plant/#', 'plant/temp', 'plant/open', 'hr/pay', 'hr/typed', 'matches/#', '$tocsin/#'];

/** By the name of an input. Any other gets a plain value of its type. */
const VALUES = {
  id: [...SUBSCRIPTIONS, ...RECIPIENTS, 'operator.state', 'protocol.mqtt'],
  subscription: SUBSCRIPTIONS,
  node: [
    'subscription:pay',
    'subscription:moved',
    'table:bands',
    'group:hr-team',
    'channel:pager',
    'topic:#',
    'topic:hr/pay',
  ],
  recipient: RECIPIENTS,
  name: NAMES,
  template: ['plant-note', 'hr-note'],
  topic: TOPICS,
  topics: [TOPICS],
  text: [
    'plant/temp',
    'matches/#',
    'plant/# ==> Notify { send [to me] }',
    'hr/pay',
    '[id pay] [by v] plant/temp',
    'key,max\ntop,99',
  ],
  tests: ['with: [pay]\ntests: [{ name: a, events: [], matches: [] }]'],
  subscriptions: [
    { pay: null },
    { pay: 'plant/temp' },
    { mine: 'hr/pay' },
    { mine: 'plant/# ==> Notify { send [to hr-team] }' },
  ],
  at: ['0s', '1s'],
  search: [SECRET, 'plain', 'hr'],
  when: ['v > 3', `events[0].data.note = '${SECRET}'`, "lookup('bands', 'top', 'max') > 0"],
  value: ['v', "lookup('bands', 'top', 'max')"],
  key: [`${SECRET}-1`, 'plain-1'],
  limit: [1, 1000],
  wait: [0],
  number: [7, 8],
  offer: [7, 8],
  kind: ['queue', 'pull', 'persistent-pull', 'mqtt'],
  channel: ['pager', 'desktop'],
  to: ['mine'],
  for: ['1h'],
  title: ['Mine'],
  url: ['https://example.com/members'],
  members: [['fitter']],
  add: [['fitter'], ['me']],
  remove: [['hr-clerk']],
  groups: [['hr-team'], ['plant-team'], []],
  choices: [[{ offer: 7, values: {} }], []],
  addresses: [[{ channel: 'pager', to: 'mine' }], [{ channel: 'pager', to: 'hr-1', stopped: true }]],
  wordings: [{ default: { text: 'Mine' } }],
  columns: [['key', 'max']],
  rows: [[['top', 99]]],
  put: [[['top', 99]]],
  fields: [[{ name: 'v', type: 'string' }], true],
  file: [
    base64('id,pager,groups\nme,mine,hr-team\n'),
    base64('id,pager\nhr-head,mine\n'),
    base64('id,pager\nfitter,plant-1\n'),
  ],
  body: ['{"k": "mine", "v": 1}'],
  source: ['console:admin', 'subscription:pay', 'desktop'],
  base64: [base64('time,v\n2026-01-05,1\n')],
  currentPassword: ['not the right one'],
  password: ['another long one'],
};

function valuesFor(name, schema) {
  const plain = { string: ['x'], integer: [1], number: [1], boolean: [true, false], array: [[]], object: [{}] };
  return [...(VALUES[name] ?? []), ...(schema.enum ?? plain[schema.type] ?? [])];
}

/** Inputs that fit the call's own schema: every value of each required input, and then each of each optional one. */
export function inputsFor({ input }) {
  const { properties = {}, required = [] } = z.toJSONSchema(input, { io: 'input', unrepresentable: 'any' });
  const fitting = (name) => {
    const all = valuesFor(name, properties[name]).filter((value) => input.shape[name].safeParse(value).success);
    const named = all.filter((value) => VALUES[name]?.includes(value));
    return named.length ? named : all;
  };
  const vary = (inputs, name) => inputs.flatMap((each) => fitting(name).map((value) => ({ ...each, [name]: value })));
  const least = required.reduce(vary, [{}]);
  const optional = Object.keys(properties).filter((name) => !required.includes(name) && name !== 'business');
  return [...least, ...optional.flatMap((name) => vary(least, name))];
}
