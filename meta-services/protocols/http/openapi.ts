import { ProblemShape, STREAMS, isConditional, z, type ApiHost, type CallSpec } from '../../../sdk/internal.ts';
import { PROBLEM_TYPE } from './exchange.ts';
import { inputSchema, type Schema } from './input.ts';
import { hasTag } from './preconditions.ts';
import { MAX_KEY_LENGTH, PublishQuery } from './publish.ts';

type Part = Record<string, unknown>;

const TEXT = { type: 'string' };
const REFUSAL = { $ref: '#/components/responses/Refusal' };
const STALE = { $ref: '#/components/responses/Stale' };
const TAGGED = { headers: { ETag: { description: 'Its revision, in quotes, for If-Match', schema: TEXT } } };
const EVENT_TYPES = [
  'application/json',
  'application/x-ndjson',
  'application/cbor',
  'application/msgpack',
  'application/x-www-form-urlencoded',
  'application/cloudevents+json',
  'application/cloudevents-batch+json',
  'application/vnd.tocsin.events+ndjson',
  '*/*',
];

const ProblemDetails = z.object({
  status: z.int(),
  title: z.string(),
  detail: z.string().describe('The cause, and how to mend it'),
  line: z.int().optional(),
  column: z.int().optional(),
  problems: z.array(ProblemShape).optional(),
  affected: z.object({ subscriptions: z.array(z.string()), services: z.array(z.string()) }).optional(),
  revision: z
    .union([z.string(), z.int(), z.null()])
    .optional()
    .describe('With 412: the one that it has now, or null if it does not exist'),
});

const content = (type: string, schema: object): Part => ({ content: { [type]: { schema } } });

/** Collects the document's schemas. Zod's references point into the schema that holds them, so each is moved to its place. */
class Components {
  readonly schemas: Part = {};

  add(name: string, shape: z.ZodType): Part {
    const place = `#/components/schemas/${name}`;
    const text = JSON.stringify(z.toJSONSchema(shape, { unrepresentable: 'any' }));
    const moved = text.replace(/"\$ref":"#(?:\/\$defs\/([^"]+))?"/g, (_, part?: string) => {
      return `"$ref":"${part ? `${place}.${part}` : place}"`;
    });
    const { $schema, $defs = {}, ...schema } = JSON.parse(moved) as Schema;
    this.schemas[name] = schema;
    for (const [part, definition] of Object.entries($defs)) this.schemas[`${name}.${part}`] = definition;
    return { $ref: place };
  }
}

function parameter(name: string, place: string, { description, ...schema }: Schema, required = false): Part {
  return { name, in: place, description, required, schema };
}

const PRECONDITIONS = [
  parameter('If-Match', 'header', {
    type: 'string',
    description: 'The ETag or revision that it must still have, or * if it only must exist',
  }),
  parameter('If-None-Match', 'header', { type: 'string', const: '*', description: 'It must not exist yet' }),
];

/** The server takes any field from the query or the body. The document shows each in the place where it is usual. */
function describeInput({ input, http }: Pick<CallSpec, 'input' | 'http'>): { parameters: Part[]; requestBody?: Part } {
  const { properties = {}, required = [] } = inputSchema(input);
  const whole = http.textBody ?? http.bytesBody;
  const fields = Object.entries(properties as Record<string, Schema>).filter(
    ([name]) => name !== whole && name !== 'ifRevision',
  );
  const inPath = (name: string): boolean => http.path.includes(`{${name}}`);
  const takesJson = (http.method === 'POST' || http.method === 'PUT') && !whole;
  const hasJsonBody =
    takesJson &&
    fields.some(
      ([name, { type }]) => !inPath(name) && (required.includes(name) || type === 'array' || type === 'object'),
    );
  const parameters = fields
    .filter(([name]) => inPath(name) || !hasJsonBody)
    .map(([name, schema]) => parameter(name, inPath(name) ? 'path' : 'query', schema, required.includes(name)));
  if (whole)
    return {
      parameters,
      requestBody: { required: true, ...content(http.textBody ? 'text/plain' : 'application/octet-stream', TEXT) },
    };
  if (!hasJsonBody) return { parameters };
  const schema = {
    type: 'object',
    properties: Object.fromEntries(fields.filter(([name]) => !inPath(name))),
    required: required.filter((name) => !inPath(name)),
  };
  return { parameters, requestBody: { required: true, ...content('application/json', schema) } };
}

function describeCall(name: string, spec: CallSpec, components: Components): Part {
  const { textAnswer, createdWhen } = spec.http;
  const isStream = Object.hasOwn(STREAMS, name);
  const answer = textAnswer
    ? content(textAnswer.contentType, TEXT)
    : content(isStream ? 'text/event-stream' : 'application/json', components.add(name, spec.output));
  const input = describeInput(spec);
  if (isStream && 'after' in spec.input.shape)
    input.parameters.push(parameter('Last-Event-ID', 'header', { type: 'string' }));
  if (isConditional(spec)) input.parameters.push(...PRECONDITIONS);
  const tagged = hasTag(spec) && TAGGED;
  return {
    operationId: name,
    tags: [name.split('.')[0]],
    summary: spec.summary,
    description: `Needs the role ${spec.role}, or a higher one.`,
    ...input,
    responses: {
      200: { description: isStream ? 'Server-sent events, each with this as its data' : 'Done', ...answer, ...tagged },
      ...(createdWhen && { 201: { description: 'Created', ...answer, ...tagged } }),
      ...(isConditional(spec) && { 412: STALE }),
      default: REFUSAL,
    },
  };
}

function handRoutes(components: Components): Record<string, Part> {
  const accepted = components.add('Accepted', z.object({ ids: z.array(z.string()) }));
  const publish = (operationId: string, summary: string, ...inPath: Part[]): Part => ({
    post: {
      operationId,
      tags: ['events'],
      summary,
      parameters: [
        ...inPath,
        ...describeInput({ input: PublishQuery, http: { method: 'POST', path: '' } }).parameters,
        parameter('Tocsin-Source', 'header', { type: 'string' }),
        parameter('Idempotency-Key', 'header', { type: 'string', minLength: 1, maxLength: MAX_KEY_LENGTH }),
      ],
      requestBody: { content: Object.fromEntries(EVENT_TYPES.map((type) => [type, {}])) },
      responses: { 202: { description: 'Accepted', ...content('application/json', accepted) }, default: REFUSAL },
    },
  });
  const get = (operationId: string, summary: string, answer: Part, rest?: Part): Part => ({
    get: {
      operationId,
      tags: ['broker'],
      summary,
      responses: { 200: { description: 'Done', ...answer }, default: REFUSAL },
      ...rest,
    },
  });
  const otlp = (signal: string): Part => {
    const encoded = { content: { 'application/x-protobuf': {}, 'application/json': {} } };
    return {
      post: {
        ...{ operationId: `otlp.${signal}`, tags: ['events'], summary: `Takes OpenTelemetry's ${signal}, as OTLP` },
        requestBody: encoded,
        responses: {
          200: { description: 'Taken, wholly or in part', ...encoded },
          default: { description: 'Refused', ...encoded },
        },
      },
    };
  };
  const object = content('application/json', { type: 'object' });
  const topic = parameter('topic', 'path', { type: 'string', description: 'Its slashes need no escape' }, true);
  return {
    '/events/{topic}': publish('events.post', 'Publishes the events in the body', topic),
    '/events': publish('events.postNamed', 'Publishes events that name their own topics, such as CloudEvents'),
    '/hooks/{name}': {
      post: {
        ...{ operationId: 'hooks.post', tags: ['hooks'], summary: "Takes a webhook, which proves the hook's secret" },
        security: [],
        parameters: [parameter('name', 'path', { type: 'string' }, true)],
        requestBody: { content: { '*/*': {} } },
        responses: { 202: { description: 'Accepted', ...object }, default: REFUSAL },
      },
    },
    '/v1/logs': otlp('logs'),
    '/v1/metrics': otlp('metrics'),
    '/healthz': get('broker.health', 'Answers while the broker runs', object, { security: [] }),
    '/readyz': get('broker.readiness', 'Answers 503 while the broker refuses events', object, { security: [] }),
    '/metrics': get('broker.prometheus', 'Every counter and gauge, for Prometheus', content('text/plain', TEXT)),
    '/api/openapi.json': get('broker.openapi', 'This document', object),
  };
}

/** The OpenAPI 3.1 document. */
export function describeApi(calls: ApiHost['calls'], version: string): Part {
  const components = new Components();
  const paths = handRoutes(components);
  for (const [name, spec] of Object.entries<CallSpec>({ ...calls, ...STREAMS })) {
    (paths[spec.http.path] ??= {})[spec.http.method.toLowerCase()] = describeCall(name, spec, components);
  }
  const refusal = {
    description: 'Refused',
    ...content(PROBLEM_TYPE, components.add('ProblemDetails', ProblemDetails)),
  };
  return {
    openapi: '3.1.0',
    info: { title: 'Tocsin', version },
    security: [{ token: [] }],
    paths,
    components: {
      schemas: components.schemas,
      responses: {
        Refusal: refusal,
        Stale: { ...refusal, description: 'The precondition does not hold, and nothing was changed' },
      },
      securitySchemes: { token: { type: 'http', scheme: 'bearer' } },
    },
  };
}
