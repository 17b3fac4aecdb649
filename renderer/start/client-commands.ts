/** Commands for a POSIX shell that publish one event. Whatever the topic and the body hold stays text. */
import { quoted } from '../ui/shell.ts';

const lines = (...parts: (string | false)[]): string => parts.filter(Boolean).join(' \\\n  ');

export interface Sample {
  topic: string;
  body: string;
  contentType: string;
}

export interface Listener {
  host: string;
  port: number;
  token: string;
}

export function curlCommand(origin: string, token: string, { topic, body, contentType }: Sample): string {
  const url = `${origin}/events/${topic.split('/').map(encodeURIComponent).join('/')}`;
  return lines(
    `curl ${quoted(url)}`,
    `-H ${quoted(`Authorization: Bearer ${token}`)}`,
    `-H ${quoted(`Content-Type: ${contentType}`)}`,
    `--data-raw ${quoted(body)}`,
  );
}

/** A token serves as a password, with any name. */
export function mqttCommand({ host, port, token }: Listener, { topic, body }: Sample): string {
  return lines(
    `mosquitto_pub -h ${quoted(host)} -p ${port}`,
    `-u token -P ${quoted(token)}`,
    `-t ${quoted(topic)} -m ${quoted(body)}`,
  );
}

/** For the command line of stomp.py, which takes the rest of the line as the body. */
export function stompCommand({ host, port, token }: Listener, { topic, body }: Sample): string {
  return lines(
    `echo ${quoted(`sendrec /topic/${topic.replaceAll('/', '.')} ${body}`)} |`,
    `stomp -H ${quoted(host)} -P ${port}`,
    `-U token --password=${quoted(token)}`,
  );
}
