const quoted = (text: string): string => `'${text.replaceAll("'", `'\\''`)}'`;

export interface Publication {
  topic: string;
  body: string;
  contentType: string;
}

/** A command for a POSIX shell that publishes this event. Whatever the topic and the body hold stays text. */
export function curlCommand(origin: string, token: string, { topic, body, contentType }: Publication): string {
  const url = `${origin}/events/${topic.split('/').map(encodeURIComponent).join('/')}`;
  return [
    `curl ${quoted(url)}`,
    `-H ${quoted(`Authorization: Bearer ${token}`)}`,
    `-H ${quoted(`Content-Type: ${contentType}`)}`,
    `--data-raw ${quoted(body)}`,
  ].join(' \\\n  ');
}
