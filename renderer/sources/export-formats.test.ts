import { expect, test } from 'vitest';
import { ExportFile } from './export-formats.ts';

const event = (data, rest = {}) => ({ time: 'T', topic: 'a', source: 's', id: 'e1', headers: {}, data, ...rest });

function fileOf(events) {
  const file = new ExportFile();
  for (const each of events) file.add(each);
  return file;
}

test('a table has a column for each field of any event, and loses none to a name that is taken', async () => {
  const events = [
    event({ id: 'e1', topic: 'other', at: { x: 1 }, tags: ['p'] }, { headers: { unit: 'C' } }),
    event(9007199254740993n),
    event({ at: { x: 2 }, 'at.x': 3 }),
    event(null, { unreadable: 'No', body: 'AAE=', bodyEncoding: 'base64' }),
  ];
  expect((await new Blob(await fileOf(events).csv()).text()).split('\r\n')).toEqual([
    'time,topic,source,id,unit,data.topic,at.x,tags,value,base64,other fields',
    'T,a,s,e1,C,other,1,"[""p""]",,,',
    'T,a,s,e1,,,,,9007199254740993,,',
    'T,a,s,e1,,,2,,,,"{""at.x"":3}"',
    'T,a,s,e1,,,,,,AAE=,',
    '',
  ]);
});

test('a JSON line keeps nesting and every digit', async () => {
  expect(await new Blob(fileOf([event({ order: { n: 9007199254740993n } })]).jsonLines()).text()).toBe(
    '{"time":"T","topic":"a","source":"s","id":"e1","order":{"n":9007199254740993}}\n',
  );
});
