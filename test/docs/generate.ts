/** Writes the reference pages of settings, limits, flags and routes from the schemas that the product itself reads. */
import { format } from 'oxfmt';
import layout from '../../.oxfmtrc.json';
import { isWords, layoutOf } from '../../broker/features/config/form.ts';
import { FEATURES } from '../../broker/index.ts';
import { configurablesOf } from '../../broker/kernel/control/feature.ts';
import { BrokerLimits } from '../../broker/kernel/services/limits.ts';
import { program } from '../../cli/program.ts';
import { builtIn } from '../../meta-services/index.ts';
import { STREAMS, z } from '../../sdk/internal.ts';
import { CALLS } from '../support/calls.ts';

export const REWRITE = 'npx vitest run test/docs/generated --update';

const code = (text) => `\`${text}\``;

/** Descriptions are plain text, in which Markdown would take `<call>` for a tag and `*` for emphasis. */
const plain = (text = '') => text.replace(/`[^`]*`|[<*_\\]/g, (found) => (found.length > 1 ? found : `\\${found}`));

const capitalised = (text) => plain(text.replace(/^\w/, (first) => first.toUpperCase()));

const sentences = (...parts) =>
  parts
    .filter(Boolean)
    .map((part) => `${part}.`)
    .join(' ');

function table(columns, rows) {
  const line = (cells) => `| ${cells.map((cell) => cell.replaceAll('|', '\\|')).join(' | ')} |`;
  return [columns, columns.map(() => '---'), ...rows].map(line).join('\n');
}

const jsonSchemaOf = (shape) => z.toJSONSchema(shape, { io: 'input', unrepresentable: 'any' });

function defaultOf(name, value) {
  if (value === undefined || value === '' || (typeof value === 'object' && Object.keys(value).length === 0)) return '';
  if (typeof value === 'string') return code(value);
  if (typeof value !== 'number' || /port$/i.test(name)) return code(JSON.stringify(value));
  const power = name.endsWith('Bytes') ? [3, 2, 1].find((each) => value % 1024 ** each === 0) : undefined;
  return power ? `${value / 1024 ** power} ${['KiB', 'MiB', 'GiB'][power - 1]}` : value.toLocaleString('en');
}

/** A row for each setting. Nested ones are named as the configuration file names them, with N for a place in a list. */
function settingRows(schema, prefix = '') {
  const { properties = {}, required = [] } = schema;
  return Object.keys(properties).flatMap((key) => {
    const [name, field] = [prefix + key, properties[key]];
    const choices = (field.enum ?? field.items?.enum)?.map(code).join(', ');
    return [
      {
        name,
        usual: required.includes(key) ? 'Required' : defaultOf(name, field.default),
        meaning: sentences(plain(field.description), choices && `Choices: ${choices}`, field.secret && 'A secret'),
      },
      ...settingRows(field, `${name}.`),
      ...settingRows(field.items ?? {}, `${name}.N.`),
    ];
  });
}

const settingsTable = (title, rows) =>
  table(
    [title, 'Default', 'Meaning'],
    rows.map(({ name, usual, meaning }) => [code(name), usual, meaning]),
  );

async function settings() {
  const services = (await builtIn.load())
    .map(({ manifest }) => ({
      ...manifest,
      id: `${manifest.kind}.${manifest.name}`,
      rows: manifest.settings ? settingRows(jsonSchemaOf(manifest.settings)) : [],
    }))
    .sort((a, b) => a.id.localeCompare(b.id, 'en'));
  const isSharedTls = ({ name }) => name.startsWith('tls.') && name !== 'tls.port';
  return [
    '# Settings',
    `These are the settings of the built-in meta-services. [Change a setting or a limit](../admin.md#change-a-setting-or-a-limit)
says where to put them. A nested setting is named with dots, and \`N\` stands for a place in a list, counted from 0, as in
\`files.0.path\`. Write a size as a number of bytes. A setting that is marked as a secret is never shown again once it is saved.`,
    ...services
      .filter(({ rows }) => rows.length > 0)
      .flatMap(({ id, summary, startsStopped, rows }) => [
        `## ${id}`,
        sentences(
          plain(summary),
          startsStopped && 'It is stopped until you start it',
          rows.some(isSharedTls) && 'It also has the [TLS settings](#tls-settings)',
        ),
        settingsTable(
          'Setting',
          rows.filter((row) => !isSharedTls(row)),
        ),
      ]),
    '## TLS settings',
    'Every protocol with a `tls` setting has these. [TLS](server.md#tls) explains client certificates and renewal.',
    settingsTable('Setting', services.find(({ id }) => id === 'protocol.http').rows.filter(isSharedTls)),
    '## Services with no settings',
    table(
      ['Service', 'Summary'],
      services.filter(({ rows }) => rows.length === 0).map(({ id, summary }) => [code(id), plain(summary)]),
    ),
  ];
}

const limits = () => [
  '# Limits',
  `These limits hold for the whole broker. Set one with \`--set limits.NAME=VALUE\`, in the [configuration file](server.md#the-configuration-file)
or in the console; a change holds from the next start. Write a size as a number of bytes. \`GET /metrics\` has a counter for whatever is dropped.
[Caps](language.md#caps) says what a subscription drops when it reaches one of the limits that apply to it, and each service has further
bounds among its [settings](settings.md).`,
  settingsTable('Limit', settingRows(jsonSchemaOf(BrokerLimits))),
];

function commandSection(command) {
  const { registeredArguments: parameters, options } = command;
  const name = command === program ? 'tocsin' : `tocsin ${command.name()}`;
  const usageOf = (each) => {
    const words = each.name() + (each.variadic ? '...' : '');
    return each.required ? `<${words}>` : `[${words}]`;
  };
  const meaningOf = ({ description, argChoices, envVar, mandatory }) =>
    sentences(
      capitalised(description),
      argChoices && `Choices: ${argChoices.map(code).join(', ')}`,
      envVar && `Also read from ${code(envVar)}`,
      mandatory && 'Required',
    );
  return [
    `## ${name}`,
    `${sentences(capitalised(command.description()).replace(/\.$/, ''))} Usage: ${code([name, '[flags]', ...parameters.map(usageOf)].join(' '))}`,
    table(
      ['Argument or flag', 'Meaning'],
      [
        ...parameters.map((each) => [code(usageOf(each)), meaningOf(each)]),
        ...options.map((each) => [code(each.flags), meaningOf(each)]),
      ],
    ),
  ];
}

const flags = () => [
  '# Commands and flags',
  '`tocsin help COMMAND` prints the same. [The command line](command-line.md) describes how the commands behave.',
  ...[program, ...program.commands].flatMap(commandSection),
];

function routesTable(specs) {
  const rows = Object.keys(specs)
    .sort()
    .map((name) => {
      const { http, role, summary, input } = specs[name];
      const { properties = {}, required = [] } = jsonSchemaOf(input);
      const inputs = Object.keys(properties)
        .filter((field) => !http.path.includes(`{${field}}`) && ![http.textBody, http.bytesBody].includes(field))
        .map((field) => (required.includes(field) ? `**${code(field)}**` : code(field)));
      const takes = [...(http.textBody || http.bytesBody ? ['A document as the body'] : []), ...inputs].join(', ');
      return [`${code(`${http.method} ${http.path}`)}<br>${code(name)}`, role, sentences(plain(summary)), takes];
    });
  return table(['Route and call', 'Role', 'Does', 'Takes'], rows);
}

function routes() {
  const groupOf = ([name]) => name.split('.')[0];
  const calls = Object.entries(CALLS);
  return [
    '# Routes',
    `These are the calls of the HTTP API. Under each route is its name, by which the WebSocket and \`broker.api\` call it. The role is
the least that may make the call, and inputs in bold are required. \`GET /api/openapi.json\` gives the full shape of each input and answer.
[HTTP](protocols.md#http) describes tokens and errors, and the routes that are not calls: publishing, signing in, \`/metrics\`, \`/healthz\` and \`/readyz\`.`,
    ...[...new Set(calls.map(groupOf))]
      .sort()
      .flatMap((group) => [
        `## ${group}`,
        routesTable(Object.fromEntries(calls.filter((call) => groupOf(call) === group))),
      ]),
    '## Streams',
    'These answer with [server-sent events](protocols.md#streams).',
    routesTable(STREAMS),
  ];
}

/** A row for each attribute and each inner tag. */
function fieldRows(fields, outer = '') {
  return fields.flatMap(({ name, tag, form, required, schema }) => {
    const isAttribute = form.is === 'value' || isWords(form);
    const { item = form } = form;
    const own = outer + (isAttribute ? name : `<${tag}>`);
    const kind = { list: isAttribute ? 'A list' : 'One for each', map: `One for each ${code('name')}` }[form.is];
    const meaning = sentences(
      form.is === 'map' && item.is === 'value' ? `${kind}, with its ${code('value')}` : kind,
      plain(schema.description),
      item.choices && `Choices: ${item.choices.map(code).join(', ')}`,
      schema.secret && 'A secret',
    );
    const usual = isWords(form) ? schema.default?.join(' ') : (schema.default ?? undefined);
    return [
      { name: own, usual: required ? 'Required' : defaultOf(name, usual), meaning },
      ...fieldRows(item.fields ?? [], `${own} `),
    ];
  });
}

const things = () => [
  '## Things in a configuration',
  `These tags stand in [the configuration file](server.md#things), or in a file that it includes. A nested attribute is named after its tag.`,
  ...configurablesOf(FEATURES)
    .filter(({ beside }) => !beside)
    .flatMap((kind) => [
      `### ${kind.tag}`,
      sentences(plain(kind.summary), `It is known by its ${code(kind.key)}`),
      settingsTable('Attribute or tag', fieldRows(layoutOf(kind).writtenFields)),
    ]),
];

export const GENERATED = { settings: async () => [...(await settings()), ...things()], limits, flags, routes };

/** The page's text, laid out as `npm run format` would leave it. */
export async function generate(name, path) {
  const note = `<!-- Generated by test/docs/generate.ts. Change the schema, and then run: ${REWRITE} -->`;
  const parts = [note, ...(await GENERATED[name]())];
  return (await format(path, parts.join('\n\n'), layout)).code;
}
