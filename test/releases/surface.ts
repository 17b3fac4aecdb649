/** Lists what programs and scripts can depend on, one fact to a line. A line that ends in "is required" is a demand on them. */
import { readFileSync } from 'node:fs';
import ts from 'typescript';
import { BrokerLimits } from '../../broker/kernel/services/limits.ts';
import { STREAMS, attributesOf, z } from '../../sdk/internal.ts';
import { CALLS } from '../support/calls.ts';
import { program } from '../../cli/program.ts';
import { builtIn } from '../../meta-services/index.ts';
import { vocabulary } from '../support/vocabulary.ts';

const REQUIRED = ' is required';

const given = (line, isRequired) => (isRequired ? [line, line + REQUIRED] : [line]);

function commandLine(command = program, name = 'tocsin') {
  return [
    name,
    ...command.options.flatMap(({ long, mandatory }) => given(`${name}: ${long}`, mandatory)),
    ...command.registeredArguments.flatMap(({ required }, n) => given(`${name}: argument ${n + 1}`, required)),
    ...command.commands.flatMap((each) => commandLine(each, `${name} ${each.name()}`)),
  ];
}

function fieldsOf(owner, shape, io) {
  const schema = z.toJSONSchema(shape, { io, unrepresentable: 'any' });
  const { properties = {}, required = [] } = schema.items ?? schema;
  return Object.keys(properties).flatMap((name) =>
    given(`${owner} ${name}`, io === 'input' && required.includes(name)),
  );
}

function routes() {
  return Object.entries({ ...CALLS, ...STREAMS }).flatMap(([name, { http, input, output }]) => [
    `call ${name}`,
    `call ${name}: at ${http.method} ${http.path}`,
    ...fieldsOf(`call ${name}: takes`, input, 'input'),
    ...fieldsOf(`call ${name}: gives`, output, 'output'),
  ]);
}

async function services() {
  const manifests = (await builtIn.load()).map(({ manifest }) => manifest);
  return [
    ...fieldsOf('limits:', BrokerLimits, 'input'),
    ...manifests.flatMap(({ kind, name, settings }) => [
      `service ${kind}.${name}`,
      ...(settings ? fieldsOf(`service ${kind}.${name}:`, settings, 'input') : []),
    ]),
    ...vocabulary.tags.flatMap((tag) => [
      `tag ${tag.name}`,
      ...attributesOf(tag, vocabulary, 'run').flatMap(({ name, required }) =>
        given(`tag ${tag.name}: ${name}`, required),
      ),
    ]),
  ];
}

/** From the declarations that the package ships. What each must do is held by the docs' examples and the templates, which are run. */
function packageExports() {
  const entries = Object.entries(JSON.parse(readFileSync('package.json', 'utf8')).exports).filter(
    ([path, to]) => to.types && !path.includes('internal'),
  );
  const options = { module: ts.ModuleKind.NodeNext, target: ts.ScriptTarget.ESNext, strict: true, types: [] };
  const declarations = ts.createProgram(
    entries.map(([, { types }]) => types),
    options,
  );
  const checker = declarations.getTypeChecker();
  return entries.flatMap(([path, { types }]) =>
    checker
      .getExportsOfModule(checker.getSymbolAtLocation(declarations.getSourceFile(types)))
      .map(({ name }) => `tocsin${path.slice(1)} exports ${name}`),
  );
}

export async function surface() {
  return [...new Set([...commandLine(), ...routes(), ...(await services()), ...packageExports()])].sort();
}

/** What was there and has gone, and what something old now demands. */
export function breaks(recorded, now) {
  const [old, present] = [new Set(recorded), new Set(now)];
  const gone = recorded.filter((line) => !present.has(line) && !line.endsWith(REQUIRED));
  const demanded = now.filter((line) => line.endsWith(REQUIRED) && !old.has(line) && old.has(line.split(': ')[0]));
  return [...gone.map((line) => `gone: ${line}`), ...demanded.map((line) => `new: ${line}`)];
}
