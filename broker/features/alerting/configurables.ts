/** What a configuration can hold of alerting, each kind after those that it names. */
import { isDeepStrictEqual } from 'node:util';
import { Address, Choice, MAIN_BUSINESS, OfferSettings, Recipient, z } from '../../../sdk/internal.ts';
import { configurable, type Call, type Reference, type Scope } from '../../kernel/control/configurable.ts';
import { ALERTING_CALLS, BusinessSettings, GroupInfo, RotaSettings, Template, Weekly } from './api/index.ts';
import { ALWAYS } from './people/mutes.ts';
import { subscriptionOfOffer } from './people/business.ts';
import { newGroup } from './people/people.ts';
import { addressKey } from './people/person.ts';

const within: Scope = {
  tag: 'business',
  list: async (call) => (await call('businesses.list', {})).map(({ name }) => name),
};
const inBusiness = { business: z.string().default(MAIN_BUSINESS) };
const title = Recipient.shape.name.default('');
const zone = Recipient.shape.zone.unwrap().optional().describe("Without it, the business's");

const zoneOf = async (business: string, call: Call): Promise<string> =>
  (await call('businesses.list', {})).find(({ name }) => name === business)?.zone ?? 'UTC';

const endpointInput = ALERTING_CALLS['endpoints.put'].input;
const endpoint = configurable({
  ...{ tag: 'endpoint', plural: 'endpoints', key: 'name' },
  summary: 'The address and the secret headers that a `<call>` uses',
  shape: endpointInput.extend({ headers: endpointInput.shape.headers.meta({ secret: true }) }),
  calls: { list: 'endpoints.list', put: 'endpoints.put', delete: 'endpoints.delete' },
});

const business = configurable({
  ...{ tag: 'business', plural: 'businesses', key: 'name', isDeletedLast: true },
  summary: `One whose people are kept apart from the others'. \`${MAIN_BUSINESS}\` is always there`,
  shape: z.strictObject({ name: z.string(), ...BusinessSettings.shape }),
  calls: { list: 'businesses.list', put: 'businesses.put', delete: 'businesses.delete' },
  show: ({ name, recipientCount: _count, revision: _revision, ...settings }) =>
    name === MAIN_BUSINESS && isDeepStrictEqual(settings, BusinessSettings.parse({}))
      ? undefined
      : { name, ...settings },
  async delete({ name }, call) {
    await call('businesses.put', { name });
    if (name !== MAIN_BUSINESS) await call('businesses.delete', { name });
  },
  // They would otherwise act for the main business.
  holds: ({ name, accounts }) => (name === MAIN_BUSINESS ? [] : accounts.map((account) => ['account', account])),
  needs: ({ accounts }) => accounts.map((name) => ['account', name]),
});

const template = configurable({
  ...{ tag: 'template', plural: 'templates', key: 'name', within },
  summary: 'The words of a message, for each channel',
  shape: z.strictObject({ name: z.string(), ...inBusiness, wordings: Template.shape.wordings.default({}) }),
  calls: { list: 'templates.list', put: 'templates.put', delete: 'templates.delete' },
});

const offer = configurable({
  ...{ tag: 'offer', plural: 'offers', key: 'number', within },
  summary: 'What recipients can choose. Its own subscription is a file like any other, such as `offer-101.xml`',
  shape: OfferSettings.extend(inBusiness),
  calls: { list: 'offers.list', put: 'offers.put', delete: 'offers.delete' },
  takes: ({ business, number }) => [subscriptionOfOffer(business, number)],
});

const group = configurable({
  ...{ tag: 'group', plural: 'groups', key: 'name', within, isImplied: true },
  summary: 'Recipients who are told together. Each names its own groups',
  shape: z.strictObject({
    ...{ name: z.string(), ...inBusiness, title },
    url: GroupInfo.shape.url.default(null),
    token: ALERTING_CALLS['groups.put'].input.shape.token.unwrap().default(null).meta({ secret: true }),
    keepFor: GroupInfo.shape.keepFor.default(newGroup('').keepFor),
  }),
  calls: { list: 'groups.list', put: 'groups.put', delete: 'groups.delete' },
});

const recipient = configurable({
  ...{ tag: 'recipient', plural: 'recipients', key: 'id', within },
  summary: 'Someone who is told',
  shape: z.strictObject({
    ...{ id: z.string(), ...inBusiness, name: title },
    use: Recipient.shape.use.default('first'),
    zone: Recipient.shape.zone.default(null).describe("Without it, the business's"),
    groups: Recipient.shape.groups.default([]),
    addresses: z
      .array(
        z.strictObject({
          ...Address.shape,
          trusted: Address.shape.trusted.default(true),
          stopped: z
            .boolean()
            .default(false)
            .describe('Nothing is sent there. A file can stop an address, but never starts one'),
        }),
      )
      .default([])
      .describe('In order of preference'),
    quiet: Recipient.shape.quiet.default(null),
    choices: z.array(z.strictObject({ ...Choice.shape, values: Choice.shape.values.default({}) })).default([]),
  }),
  calls: { list: 'recipients.list', get: 'recipients.get', put: 'recipients.put', delete: 'recipients.delete' },
  put: ({ addresses, ...rest }, call) =>
    call('recipients.put', {
      ...rest,
      addresses: addresses.map((address) => ({ ...address, stopped: address.stopped || undefined })),
    }),
  // A channel puts its addresses in its own spelling once it starts.
  comparable: (whole) => ({
    ...whole,
    addresses: whole.addresses.map((each) => ({ ...each, to: addressKey({ channel: each.channel, to: each.to }) })),
  }),
  needs: ({ business, groups, choices }) => [
    ...groups.map((name): Reference => ['group', name, business]),
    ...choices.map((choice): Reference => ['offer', choice.offer, business]),
  ],
  // Whoever has a webhook's URL can post to it.
  isSecret: (text) => text.includes('://'),
});

const rota = configurable({
  ...{ tag: 'rota', plural: 'rotas', key: 'name', within },
  summary: 'Who is on call, in turns',
  shape: z.strictObject({
    ...{ name: z.string(), ...inBusiness, ...RotaSettings.shape, title, zone },
    every: RotaSettings.shape.every.default('7d'),
    overrides: RotaSettings.shape.overrides.default([]),
  }),
  calls: { list: 'rotas.list', put: 'rotas.put', delete: 'rotas.delete' },
  put: async (whole, call) => call('rotas.put', { ...whole, zone: whole.zone ?? (await zoneOf(whole.business, call)) }),
  needs: ({ business, members, overrides }) =>
    [...members, ...overrides.map((each) => each.recipient)].flatMap((id) =>
      id === null ? [] : [['recipient', id, business] satisfies Reference],
    ),
});

const mute = configurable({
  ...{ tag: 'mute', plural: 'mutes', key: 'id', within },
  summary: 'A mute for the same hours of each week, with no end',
  shape: ALERTING_CALLS['mutes.put'].input.extend({ ...inBusiness, weekly: Weekly.extend({ zone }) }),
  calls: { list: 'mutes.list', put: 'mutes.put', delete: 'mutes.delete' },
  show: ({ from, ...rest }) =>
    rest.weekly && rest.until === undefined ? { ...rest, from: from === ALWAYS ? undefined : from } : undefined,
  needs: ({ business, recipient: id }) => (id === undefined ? [] : [['recipient', id, business]]),
});

export const CONFIGURABLES = [endpoint, business, template, offer, group, recipient, rota, mute];
