// Stands in for a chat room or a pager, and prints each webhook that it is sent: node examples/tour/pager.js
import { createServer } from 'node:http';
import { json } from 'node:stream/consumers';

const server = createServer(async (request, response) => {
  try {
    const { title, text } = (await json(request)).data;
    console.log(`${title}\n${text}`);
    response.end();
  } catch {
    response.writeHead(400).end("This takes only Tocsin's webhooks.\n");
  }
});
server.listen(0, '127.0.0.1', () => console.log(`http://127.0.0.1:${server.address().port}`));
