/** The heap after collecting garbage, with what typed arrays hold outside it. */
export function heapBytes() {
  globalThis.gc();
  const { heapUsed, arrayBuffers } = process.memoryUsage();
  return heapUsed + arrayBuffers;
}

/** How many times a second `work` runs, over about this long. It is given the count so far. */
export function perSecond(work, seconds) {
  const began = performance.now();
  let count = 0;
  do for (let i = 0; i < 20; i++) work(count++);
  while (performance.now() - began < seconds * 1000);
  return (count * 1000) / (performance.now() - began);
}
