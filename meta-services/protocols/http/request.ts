import { IncomingMessage } from 'node:http';
import { SOCKET_PATH } from '../../../sdk/internal.ts';

/**
 * Java's HTTP client and `curl --http2` offer an upgrade to HTTP/2 on ordinary requests, and Node hands every such offer
 * to the `upgrade` listener, body and all. Node 20 has no option to decline one, but it asks the request.
 */
export class Request extends IncomingMessage {
  declare private offersUpgrade: boolean;

  get upgrade(): boolean {
    return (
      this.offersUpgrade && this.url?.split('?')[0] === SOCKET_PATH && /^websocket$/i.test(this.headers.upgrade ?? '')
    );
  }

  set upgrade(offered: boolean) {
    this.offersUpgrade = offered;
  }
}
