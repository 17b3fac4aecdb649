import { formatRemark, readEvents, readLookupTable } from '../../formats/files/index.ts';

/** Reads a file that is in memory as a backtest does. */
export async function readFile(content, options = {}, name = 'plant.csv') {
  const [events, notes, bad] = [[], [], []];
  const onRemark = (remark) => (remark.bad ? bad : notes).push(formatRemark(remark));
  for await (const batch of readEvents([{ name, bytes: Buffer.from(content) }], { ...options, onRemark }))
    for (const event of batch) events.push(event);
  return { events, notes, bad };
}

export async function readLookupFile(content, choices?) {
  const remarks = [];
  const source = { name: 't', bytes: Buffer.from(content) };
  return { table: await readLookupTable(source, 100, (each) => remarks.push(formatRemark(each)), choices), remarks };
}

/** The events of a file in which no record is bad. */
export async function eventsIn(content, options?, name?) {
  const { events, bad } = await readFile(content, options, name);
  if (bad.length) throw new Error(bad.join('\n'));
  return events;
}

export const columnIn = async (name, content, options?) =>
  (await eventsIn(content, options)).map(({ data }) => data[name]);

/** In UTC, without the seconds and milliseconds that are zero. */
export const timesIn = async (content, options?, name?) =>
  (await eventsIn(content, options, name)).map(({ time }) =>
    new Date(time).toISOString().replace(/(?::00)?\.000Z$|Z$/, ''),
  );
