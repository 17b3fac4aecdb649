/** Lets the browser take input and paint, in the midst of long work. Unlike a timer, it is not slowed in a hidden tab. */
export function nextTask(): Promise<void> {
  const { port1, port2 } = new MessageChannel();
  port2.postMessage(undefined);
  return new Promise((resolve) => (port1.onmessage = () => (port1.close(), resolve())));
}
