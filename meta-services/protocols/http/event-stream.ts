import {
  LimitError,
  STREAMS,
  TocsinError,
  every,
  plural,
  stringifyJson,
  toProblemDetails,
  type Api,
  type StreamName,
} from '../../../sdk/internal.ts';
import type { Exchange } from './exchange.ts';
import { readParameters } from './input.ts';

/** Proxies close a connection that has been quiet for a minute or less. */
const KEEP_ALIVE = 15_000;

function frame(item: unknown): string {
  const { id } = item as { id?: unknown };
  // A publisher chooses an event's id, and a line break in it would begin a field of the stream.
  const idLine = typeof id === 'string' && !/[\r\n\0]/.test(id) ? `id: ${id}\n` : '';
  return `${idLine}data: ${stringifyJson(item)}\n\n`;
}

/** A browser that reconnects repeats the first address, so the header is the newer word. */
function resumed(exchange: Exchange, name: StreamName): Record<string, unknown> {
  const { input } = STREAMS[name];
  const last = exchange.request.headers['last-event-id'] as string | undefined;
  return last && 'after' in input.shape ? readParameters(input, [['after', last]]) : {};
}

/** Answers with a stream's items as server-sent events. If the broker ends it, a last event named `end` says why. */
export async function sendEventStream(
  exchange: Exchange,
  api: Api,
  name: StreamName,
  input: Record<string, unknown>,
): Promise<void> {
  const { request, response, signal, site } = exchange;
  const { clock, settings } = site.context;
  const watching = new AbortController();
  signal.throwIfAborted();

  // The head waits until the stream is known to be good, so that a refusal still gets its own status.
  function open(): void {
    if (response.headersSent) return;
    response.shouldKeepAlive = false;
    response.writeHead(200, {
      'content-type': 'text/event-stream',
      'cache-control': 'no-store',
      'x-accel-buffering': 'no',
    });
    response.write(': open\n\n');
    const timer = every(clock, KEEP_ALIVE, () => write(': keep-alive\n\n'));
    watching.signal.addEventListener('abort', () => timer.dispose());
  }

  function end(reason: unknown): void {
    if (watching.signal.aborted) return;
    if (reason instanceof TocsinError) {
      open();
      response.end(`event: end\ndata: ${stringifyJson(toProblemDetails(reason))}\n\n`);
      site.linger(request.socket);
    }
    watching.abort();
  }

  function write(text: string): void {
    if (watching.signal.aborted) return;
    open();
    if (response.writableLength <= settings.maxBacklogBytes) return void response.write(text);
    site.slowClients.add();
    end(new LimitError(`This client fell more than ${plural(settings.maxBacklogBytes, 'byte')} behind. Read faster.`));
  }

  signal.addEventListener('abort', () => end(signal.reason));
  const watcher = { item: (item: unknown) => write(frame(item)), end };
  await api.watch(name, { ...input, ...resumed(exchange, name) }, watcher, watching.signal);
  if (watching.signal.aborted) return;
  open();
  if (request.method !== 'HEAD') return;
  watching.abort();
  response.end();
}
