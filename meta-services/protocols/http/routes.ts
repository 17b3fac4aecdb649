import {
  NotFoundError,
  STREAMS,
  closest,
  quote,
  type Api,
  type ApiHost,
  type CallName,
  type CallSpec,
  type Principal,
  type Revision,
  type StreamName,
} from '../../../sdk/internal.ts';
import { sendEventStream } from './event-stream.ts';
import { MethodError, decodePathText, type Exchange } from './exchange.ts';
import { readInput } from './input.ts';
import { METRICS_TYPE, printMetrics } from './metrics.ts';
import { hasTag, tagOf } from './preconditions.ts';

interface Route {
  method: string;
  levels: string[];
  answer(exchange: Exchange, api: Api, inPath: [string, string][]): Promise<void>;
}

function route({ method, path }: { method: string; path: string }, answer: Route['answer']): Route {
  return { method, levels: path.split('/'), answer };
}

function callRoute([name, spec]: [string, CallSpec]): Route {
  const { textAnswer, createdWhen } = spec.http;
  return route(spec.http, async (exchange, api, inPath) => {
    const input = await readInput(exchange, spec, inPath);
    const output = (await api.call(name as CallName, input, exchange.signal)) as Record<string, unknown>;
    const status = createdWhen && output[createdWhen] ? 201 : 200;
    if (hasTag(spec)) exchange.response.setHeader('etag', tagOf(output.revision as Revision));
    if (!textAnswer) return exchange.sendJson(status, output);
    exchange.send(status, `${textAnswer.contentType}; charset=utf-8`, output[textAnswer.field] as string);
  });
}

function streamRoute([name, spec]: [string, CallSpec]): Route {
  return route(spec.http, async (exchange, api, inPath) => {
    const input = await readInput(exchange, spec, inPath);
    await sendEventStream(exchange, api, name as StreamName, input);
  });
}

const isParameter = (level: string): boolean => level.startsWith('{');
const countParameters = ({ levels }: Route): number => levels.filter(isParameter).length;

/** Where two fit a path, the one that spells out more of it comes first. */
const listRoutes = (calls: ApiHost['calls']): Route[] =>
  [
    ...Object.entries(calls).map(callRoute),
    ...Object.entries<CallSpec>(STREAMS).map(streamRoute),
    route({ method: 'GET', path: '/metrics' }, async (exchange, api) => {
      exchange.send(200, METRICS_TYPE, await printMetrics(await api.call('broker.metrics', {})));
    }),
    route({ method: 'GET', path: '/api/openapi.json' }, async (exchange, api) => {
      const { describeApi } = await import('./openapi.ts');
      exchange.sendJson(200, describeApi(calls, (await api.call('broker.info', {})).version));
    }),
  ].sort((a, b) => countParameters(a) - countParameters(b));

const listed = new WeakMap<ApiHost['calls'], Route[]>();
const routesOf = ({ calls }: ApiHost): Route[] => listed.get(calls) ?? listed.set(calls, listRoutes(calls)).get(calls)!;

function notFound(routes: Route[], path: string, given: string[]): NotFoundError {
  const filledIn = routes.map(({ levels }) => levels.map((level, i) => (isParameter(level) && given[i]) || level));
  const likely = closest(
    path,
    filledIn.filter((levels) => levels.length === given.length).map((levels) => levels.join('/')),
  );
  const hint = likely ? `Did you mean ${likely}?` : '/api/openapi.json lists the routes.';
  return new NotFoundError(`There is no route ${quote(path)}. ${hint}`);
}

export function isApiPath(path: string): boolean {
  return /^\/(?:api|metrics)(?:\/|$)/.test(path);
}

export function answerApi(exchange: Exchange, principal: Principal): Promise<void> {
  const routes = routesOf(exchange.site.context.broker.api);
  const given = exchange.path.replace(/\/$/, '').split('/');
  const fitting = routes.filter(
    ({ levels }) =>
      levels.length === given.length &&
      levels.every((level, i) => (isParameter(level) ? given[i] : level === given[i])),
  );
  if (fitting.length === 0) throw notFound(routes, exchange.path, given);
  const method = exchange.request.method === 'HEAD' ? 'GET' : exchange.request.method;
  const chosen = fitting.find((route) => route.method === method);
  if (!chosen) throw new MethodError(exchange, [...new Set(fitting.map((route) => route.method))]);
  const inPath = chosen.levels.flatMap((level, i): [string, string][] =>
    isParameter(level) ? [[level.slice(1, -1), decodePathText(given[i]!)]] : [],
  );
  const { context, proxies } = exchange.site;
  return chosen.answer(exchange, context.broker.api.as(principal, proxies.clientOf(exchange.request)), inPath);
}
