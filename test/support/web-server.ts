import { once } from 'node:events';
import { createServer } from 'node:http';
import { text } from 'node:stream/consumers';
import { onTestFinished } from 'vitest';

/** An HTTP server on loopback, until the test ends. It keeps each request, and `answer` can be changed at any time. */
export async function startWebServer(answer = (_request, response) => response.end('ok')) {
  const server = createServer(async (incoming, response) => {
    const { method, url, headers } = incoming;
    const request = { method, url, headers, body: await text(incoming) };
    web.requests.push(request);
    web.answer(request, response);
  });
  server.on('connection', () => web.connections++);
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => {
    server.close();
    server.closeAllConnections();
  });
  const { port } = server.address();
  const web = { port, url: `http://127.0.0.1:${port}`, answer, requests: [], connections: 0 };
  return web;
}
