/** The limits and the services of an export: all that is not as it comes. Flags belong to one start, and are left out. */
import { isRecord } from '../../../sdk/internal.ts';
import type { Kernel } from '../../kernel/kernel.ts';
import { SINGLE_KINDS } from '../../kernel/services/registry.ts';
import { LIMITS, type Values } from '../../kernel/services/setting-sources.ts';
import { schemaOf, type Schema } from './form.ts';
import { Variable, type Node } from './print.ts';
import type { Configuration } from './read.ts';
import { limitsOf, settingsOf } from './services.ts';
import { readLooseValue } from './values.ts';
import type { Variables } from './variables.ts';

type Parts = Pick<Kernel, 'choices' | 'services' | 'settings'>;

const MOST_PLACES = 1000;

const asJson = (value: unknown): (string | Variable)[] => {
  if (value instanceof Variable) return ['"', value, '"'];
  if (!Array.isArray(value) && !isRecord(value)) return [JSON.stringify(value)];
  const isList = Array.isArray(value);
  const items = Object.entries(value).flatMap(([key, item], index) => [
    `${index ? ',' : ''}${isList ? '' : `${JSON.stringify(key)}:`}`,
    ...asJson(item),
  ]);
  return [isList ? '[' : '{', ...items, isList ? ']' : '}'];
};

/** One line for each value, named with dots. What dots cannot name is JSON. */
function flatten(tag: string, name: string, value: unknown, schema: Schema | undefined): Node[] {
  const line = (text: string | Variable | (string | Variable)[]): Node[] => [
    { tag, attributes: { name, value: text } },
  ];
  if (value instanceof Variable) return line(value);
  if (typeof value === 'string') {
    const read = readLooseValue(value);
    return line(
      read === value || (schema?.type === 'string' && !/^\s*["[{]/.test(value)) ? value : JSON.stringify(value),
    );
  }
  const entries = Array.isArray(value) ? Object.entries(value) : isRecord(value) ? sorted(value) : [];
  const canName = Array.isArray(value)
    ? value.length <= MOST_PLACES
    : entries.every(([key]) => /^[^.\d][^.]*$/.test(key));
  if (!entries.length || !canName) return line(asJson(value));
  return entries.flatMap(([key, item]) => flatten(tag, `${name}.${key}`, item, inside(schema, key)));
}

const sorted = (values: Values): [string, unknown][] =>
  Object.entries(values)
    .filter(([, value]) => value !== undefined)
    .sort(([a], [b]) => (a < b ? -1 : 1));

const inside = (schema: Schema | undefined, key: string): Schema | undefined =>
  (schema?.items ?? schema?.properties?.[key] ?? schema?.additionalProperties) as Schema | undefined;

const inOneOrder = (value: unknown): unknown =>
  Array.isArray(value)
    ? value.map(inOneOrder)
    : isRecord(value)
      ? Object.fromEntries(sorted(value).map(([key, item]) => [key, inOneOrder(item)]))
      : value;

export function exportServices(kernel: Parts, configuration: Configuration | undefined, variables: Variables): Node[] {
  const { services, choices, settings } = kernel;

  function linesOf(tag: string, id: string): Node[] {
    const chosen = choices.settingsOf(id) ?? {};
    const given = !configuration
      ? chosen
      : id === LIMITS
        ? limitsOf(configuration, chosen)
        : settingsOf(configuration, id, services.manifest(id), chosen);
    if (!Object.keys(given as Values).length) return [];
    const schema = schemaOf(settings.schemaOf(id));
    const values = variables.replace(id, inOneOrder(given) as Values, schema);
    return sorted(values).flatMap(([name, value]) => flatten(tag, name, value, inside(schema, name)));
  }

  const started = new Set(services.ids.filter((id) => choices.shouldRun(id, services.manifest(id))));
  for (const id of started) for (const needed of services.manifest(id).dependencies ?? []) started.add(needed);

  const nodes = services.ids.toSorted().flatMap((id): Node[] => {
    const { kind, startsStopped = false } = services.manifest(id);
    const runs = started.has(id);
    const usual = services.ids.find((each) => services.manifest(each).kind === kind);
    const active = runs && SINGLE_KINDS.includes(kind) && services.activeId(kind) === id && usual !== id;
    const after = configuration?.services
      .get(id)
      ?.after?.text.split(/\s+/)
      .filter((each) => started.has(each))
      .join(' ');
    const children = linesOf('setting', id);
    if (runs !== startsStopped && !active && !after && !children.length) return [];
    const attributes = {
      id,
      state: runs ? undefined : 'stopped',
      active: active || undefined,
      after: after || undefined,
    };
    return [{ tag: 'service', attributes, children }];
  });
  return [...linesOf('limit', LIMITS), ...nodes];
}
