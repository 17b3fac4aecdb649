import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { gzipSync } from 'node:zlib';
import fc from 'fast-check';
import iconv from 'iconv-lite';
import { describe, expect, test } from 'vitest';
import { fieldOf, stringifyJson } from '../../engine/contracts/index.ts';
import { readFile as read } from '../../test/support/files.ts';
import { temporaryFolder } from '../../test/support/folder.ts';
import { readDocumentFile } from './index.ts';

const CLEAN = readFileSync('test/fixtures/plant.csv', 'utf8');

function save(content, name) {
  const path = join(temporaryFolder(), name);
  writeFileSync(path, content);
  return path;
}

/** All but how the time was spelt. */
const meaning = ({ events }) =>
  events.map(({ topic, id, time, data }) => [
    topic,
    id,
    time,
    ...['site', 'value', 'note'].map((name) => fieldOf(data, name)),
  ]);
const column = async (name, content, options?) => (await read(content, options)).events.map(({ data }) => data[name]);
const times = async (content, options?) =>
  (await read(content, options)).events.map(({ time }) => new Date(time).toISOString());
const separated = (by) => CLEAN.replace(/("(?:[^"]|"")*")|,/g, (_, quoted) => quoted ?? by);
const dated = (spelling) => CLEAN.replace(/(\d{4})-(\d\d)-(\d\d)T/g, `${spelling} `);
const below = (line) => CLEAN.replace('\n', `\n${line}\n`);

describe('a table', () => {
  test('gives an event for each row, with text for cells', async () => {
    const { events, notes, bad } = await read(CLEAN);
    expect(events).toHaveLength(3);
    expect(events[0]).toMatchObject({ id: 'e1', topic: 'plant/temp', time: Date.UTC(2026, 0, 5, 10), form: 'untyped' });
    expect(events[2].data).toMatchObject({ site: 'São Paulo', value: '1234.5', note: 'said "ok"' });
    expect([...notes, ...bad]).toEqual([]);
  });

  test.for(
    Object.entries({
      'a byte-order mark': `\uFEFF${CLEAN}`,
      'UTF-16': iconv.encode(CLEAN, 'utf16-le', { addBOM: true }),
      'UTF-16 with no mark': iconv.encode(CLEAN, 'utf16-be'),
      'a Windows code page': iconv.encode(CLEAN, 'windows-1252'),
      'loose accents': CLEAN.normalize('NFD'),
      'Windows line ends': CLEAN.replaceAll('\n', '\r\n'),
      'old Mac line ends': CLEAN.replaceAll('\n', '\r'),
      tabs: separated('\t'),
      'spaces round cells': separated(' , '),
      'semicolons and decimal commas': separated(';')
        .replace('1234', '1 234')
        .replace(/(\d)\.(\d)/g, '$1,$2'),
      "Excel's sep line": `sep=;\n${separated(';')}`,
      'a title and export details': `Plant report\nDate,2026-03-01\n\n${CLEAN}`,
      'group names': `Event,,,Reading,,\n${CLEAN}`,
      'empty rows': `${below('\n  \n,,,,,')}\n\n`,
      'a row of units': below(',UTC,,,°C,'),
      'a row of totals': `${CLEAN}Total,,,,1328.75,\n`,
      'a repeated header': CLEAN.replace('e3', `${CLEAN.split('\n')[0]}\ne3`),
      'capital names': CLEAN.replace(/.*/, (header) => header.toUpperCase()),
      'days first': dated('$3/$2/$1'),
      'months first': dated('$2/$3/$1'),
      'a code fence': `\`\`\`csv\n${CLEAN}\`\`\`\n`,
      gzip: gzipSync(CLEAN),
      xlsx: readFileSync('test/fixtures/plant.xlsx'),
    }),
  )('with %s reads like the clean one', async ([, content]) => {
    const result = await read(content);
    expect(meaning(result)).toEqual(meaning(await read(CLEAN)));
    expect(result.bad).toEqual([]);
  });

  test('of any cells reads back as it was written', async () => {
    const cell = fc
      .string({ unit: fc.constantFrom('a', 'é', ' ', ',', ';', '"', '\n', '\t') })
      .map((text) => `x${text}x`);
    const table = fc.array(fc.tuple(cell, cell), { minLength: 1 });
    await fc.assert(
      fc.asyncProperty(table, fc.constantFrom(',', ';', '\t'), async (rows, by) => {
        const lines = rows.map((cells) => ['1', ...cells.map((text) => `"${text.replaceAll('"', '""')}"`)].join(by));
        const { events } = await read([['time', 'a', 'b'].join(by), ...lines].join('\r\n'));
        expect(events.map(({ data }) => [data.a, data.b])).toEqual(rows);
      }),
    );
  });

  test('names the line of each bad row, and reads the rest', async () => {
    const { events, bad } = await read('time,note\n1,"two\nlines"\n\n2,a,b\nsoon,c\n,d\n3,"open\n4,"e"\n5,f\n');
    expect(events.map(({ id }) => id)).toEqual(['plant.csv:2', 'plant.csv:10']);
    expect(bad.sort()).toEqual([
      expect.stringMatching(/^plant.csv:5: This row has 3 cells/),
      expect.stringMatching(/^plant.csv:6: "soon" cannot be read as a time/),
      expect.stringMatching(/^plant.csv:7: The time is empty/),
      expect.stringMatching(/^plant.csv:8: A quote opens .* line 9/),
    ]);
  });

  test('keeps columns with odd names', async () => {
    const [{ data }] = (await read('time,__proto__,a,a,\n1,p,x,y,z\n')).events;
    expect(JSON.stringify(data)).toBe('{"time":"1","__proto__":"p","a":"x","a_2":"y","column5":"z"}');
  });
});

describe('numbers', () => {
  test.for([
    ['"1,234.5"', '1234.5'],
    ['"1.234,5"', '1234.5'],
    ["1'234.5", '1234.5'],
    ['(12.5)', '-12.5'],
    ['12-', '-12'],
    ['−１２', '-12'],
    ['1.234', '1.234'],
    ['007', '007'],
    ['192.168.100.200', '192.168.100.200'],
    ['555 123 456', '555 123 456'],
  ])('%s is %s', async ([cell, number]) => {
    expect(await column('value', `time,value\n1,${cell}\n`)).toEqual([number]);
  });

  test('that could be read two ways are settled by another, or by the option', async () => {
    const table = 'time;value\n1;1.234\n';
    await expect(read(table)).rejects.toThrow(/plant.csv:2: "1.234" may be 1.234 or 1234.*--decimal/);
    expect(await column('value', `${table}2;0,5\n`)).toEqual(['1234', '0.5']);
    expect(await column('value', `${table}2;0.5\n`)).toEqual(['1.234', '0.5']);
    expect(await column('value', table, { decimal: 'comma' })).toEqual(['1234']);
  });

  test('in a column of text are left alone', async () => {
    expect(await column('note', 'time;note\n1;1,5\n2;fine\n3;good\n')).toEqual(['1,5', 'fine', 'good']);
  });
});

describe('times', () => {
  test.for([
    '1768314600',
    '1768314600000',
    '2026-01-13 15:30+01:00',
    '2026/01/13 14:30',
    '13.01.2026 14:30:00',
    '1/13/2026 2:30 PM',
    '13-Jan-26 14:30',
    'January 13th, 2026 at 2:30pm',
    '13. Januar 2026 14:30',
    'Tue, 13 Jan 2026 09:30:00 EST',
    'Tue Jan 13 14:30:00 UTC 2026',
    'Tue Jan 13 2026 15:30:00 GMT+0100 (Central European Standard Time)',
    '13/Jan/2026:16:30:00 +0200',
    '20260113T143000Z',
    '20260113143000',
    '2026年1月13日 14:30',
  ])('%s', async (time) => {
    expect(await times(`time,value\n"${time}",1\n`)).toEqual(['2026-01-13T14:30:00.000Z']);
  });

  test.for(['2026-02-30', '13/13/2026', '2026-01-05 25:00', '5 Jan', '2026-01-05 10:00 IST'])(
    '%s is none',
    async (time) => {
      expect((await read(`time,value\n${time},1\n`)).bad).toEqual([
        expect.stringContaining('cannot be read as a time'),
      ]);
    },
  );

  test('that could be read two ways are settled by a later one, however far down, or by the option', async () => {
    const table = `date,value\n${'03/04/2026,1\n'.repeat(20_000)}`;
    await expect(read(table)).rejects.toThrow(/plant.csv:2: .*"03\/04\/2026".*--date-order dmy/);
    expect((await times(`${table}13/04/2026,1\n`))[0]).toBe('2026-04-03T00:00:00.000Z');
    expect((await times(table, { dateOrder: 'mdy' }))[0]).toBe('2026-03-04T00:00:00.000Z');
  });

  test("that may be a spreadsheet's days are not guessed", async () => {
    await expect(read('time,a\n46035.5,1\n')).rejects.toThrow('--time-format serial');
    expect(await times('time,a\n46035.5,1\n', { timeFormat: 'serial' })).toEqual(['2026-01-13T12:00:00.000Z']);
    expect(await times('time,a\n0,1\n46035,1\n')).toEqual(['1970-01-01T00:00:00.000Z', '1970-01-01T12:47:15.000Z']);
  });

  test('may have the date and the clock in two columns, or a pattern', async () => {
    expect(await times('Date,Time\n2026-01-13,14:30\n')).toEqual(['2026-01-13T14:30:00.000Z']);
    expect(await times('at,a\n13 01 26 14h30,1\n', { time: 'AT', timeFormat: "dd MM yy HH'h'mm" })).toEqual([
      '2026-01-13T14:30:00.000Z',
    ]);
  });

  test('in a zone follow its clocks, even through the hour that comes twice', async () => {
    const table = 'time\n2026-10-25 02:30\n2026-10-25 02:10\n2026-10-25 03:00\n2026-10-25T04:00Z\n';
    const clocks = (await times(table, { zone: 'Europe/Berlin' })).map((time) => time.slice(11, 16));
    expect(clocks).toEqual(['00:30', '01:10', '02:00', '04:00']);
  });
});

describe('JSON', () => {
  const records = [
    { time: 1, note: 'a "quoted" ] } // \\' },
    { time: 2, list: [{ deep: [] }] },
  ];
  const lines = records.map((record) => JSON.stringify(record));

  test.for(
    Object.entries({
      'an array': JSON.stringify(records),
      'an indented array': JSON.stringify(records, null, 2),
      lines: lines.join('\r\n\r\n'),
      'indented objects': records.map((record) => JSON.stringify(record, null, 2)).join('\n'),
      'comments and last commas': `// Export\n[${lines[0]}, // it's "first\n${lines[1].slice(0, -1)},},\n]`,
    }),
  )('as %s gives its records, whatever the name of the file', async ([, content]) => {
    const { events, bad } = await read(content, {}, 'plant.txt');
    expect(events.map(({ data }) => data)).toEqual(records);
    expect(new Set(events.map(({ id }) => id)).size).toBe(2);
    expect(bad).toEqual([]);
  });

  test('reads the same wherever the chunks of a long file end', async () => {
    const many = fc.sample(fc.jsonValue({ maxDepth: 3 }), 20_000).map((value) => ({ time: 1, value, text: 'é\\"' }));
    const text = JSON.stringify(many);
    expect(stringifyJson((await read(text)).events.map(({ data }) => data))).toBe(text);
  });

  test("reads Python's NaN as null", async () => {
    expect(await column('value', '{"time": 1, "value": [NaN, -Infinity, "NaN"]}')).toEqual([[null, null, 'NaN']]);
  });

  test('keeps 64-bit integers, and takes the topic from the name of the file', async () => {
    const { events } = await read(gzipSync('{"time":1,"id":9007199254740993}'), {}, 'plant.v2.jsonl.gz');
    expect(events).toMatchObject([{ topic: 'plant.v2', id: '9007199254740993', data: { id: 9007199254740993n } }]);
  });

  test.for(['{"time":1}\n{"time":\n{"time":3}\n', '[{"time":1},\n{"time" 2},\n{"time":3}]'])(
    'loses only a broken record of %j',
    async (content) => {
      const { events, bad } = await read(content);
      expect(events.map(({ time }) => time)).toEqual([1000, 3000]);
      expect(bad).toEqual([expect.stringMatching(/^plant.csv:2: This is not valid JSON/)]);
    },
  );
});

describe('text', () => {
  test('of a subscription is in the encoding that it declares', async () => {
    const xml = '<?xml version="1.0" encoding="windows-1250"?>\n<event topic="Łódź"/>';
    expect(
      await readDocumentFile(save(iconv.encode(xml, 'windows-1250'), 'a.xml'), { onRemark: expect.unreachable }),
    ).toBe(xml);
  });
});

describe('a log', () => {
  const LOG = 'Jan  5 10:00:00 gate sshd[41]: Failed password\nJan  5 10:00:07 gate cron[9]: Started\n';
  test.for(
    Object.entries({
      'no-break spaces': LOG.replaceAll(' ', '\xa0'),
      'one no-break space': LOG.replace(': ', ':\xa0'),
      "journalctl's first line": `-- Logs begin at Mon 2026-01-05 09:00:00 UTC. --\n${LOG}`,
    }),
  )('with %s reads like a clean one', async ([, content]) => {
    const { events, bad } = await read(content, { year: 2026 });
    expect(events.map(({ data }) => [data.time, data.app, data.message])).toEqual([
      ['2026-01-05T10:00:00', 'sshd', 'Failed password'],
      ['2026-01-05T10:00:07', 'cron', 'Started'],
    ]);
    expect(bad).toEqual([]);
  });

  test('whose first line is cut short loses only that', async () => {
    const { events, bad } = await read(`ssword for root\n${LOG}`);
    expect(events).toHaveLength(2);
    expect(bad).toEqual([expect.stringContaining(':1: This line does not fit')]);
  });
});

test('a time of day is joined to the only date in its record', async () => {
  expect(await times('Datum;Uhrzeit\n13.04.2026;10:30\n', { time: 'uhrzeit' })).toEqual(['2026-04-13T10:30:00.000Z']);
});

test('a table with no times is published without its units and totals', async () => {
  expect(await column('kg', 'bin,kg\n,kg\na,1.5\nb,2\nTotal,3.5\n', { timeOptional: true })).toEqual(['1.5', '2']);
});

test('a part of a typed record in another letter case does not pass for a header', async () => {
  const xml = '<START_CLASS type="class"><timestamp type="long">5</timestamp><TypeName>a</TypeName></START_CLASS>';
  expect((await read(xml)).bad).toEqual([expect.stringContaining(':1: Write <TypeName> as <typeName>')]);
});

test.for([
  ['no times', 'at,value\nx,1\n', /:2: .*no field that holds a time.*"at" and "value".*--time/],
  ['no header', '5,1\n6,2\n', /:1: The table has no column names/],
  ['an open quote', 'time,a\n1,b\n2,"c\n3,d\n', /:3: A quote opens/],
  ['half an array', '[{"time":1},\n{"time":', /:2: The record .* never closed/],
  ['half a gzip file', gzipSync(CLEAN).subarray(0, 60), /gzip data is damaged/],
  ['half a workbook', readFileSync('test/fixtures/plant.xlsx').subarray(0, 2000), /damaged/],
  ['a damaged character', Buffer.concat([Buffer.from(CLEAN), Buffer.from([0xff, 10])]), /:5: .*not valid UTF-8/],
  ['no text', Buffer.from('\x89PNG\r\n\x1a\n\0\0\0\rIHDR\0\0\0\x10', 'latin1'), /not a text file/],
  ['an endless line', `{"time":1}\n{"a":"${'x'.repeat(17 * 2 ** 20)}`, /:2: .*longer than 16 MiB/],
])('a file with %s is refused, with the cause', async ([, content, message]) => {
  await expect(read(content)).rejects.toThrow(message);
});
