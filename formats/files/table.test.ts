import { expect, test } from 'vitest';
import { eventsIn, readFile } from '../../test/support/files.ts';

const ROWS = '2026-01-13 10:00,1,10\n2026-01-13 11:00,2,20\n';
const TABLE = `when,v,w\n${ROWS}`;
const hoursAndValues = async (content) =>
  (await eventsIn(content)).map(({ time, data }) => `${new Date(time).getUTCHours()}=${data.v}`).join(' ');

test.for(
  Object.entries({
    'two rows of units': `TOA5,logger,77\nSTAMP,v,w\nTS,Volts,oC\n,Min,Smp\n${ROWS}`,
    'units under unknown names': `seen,v,w\nUTC,°C,%\n${ROWS}`,
    annotations: `#group,false,false\n#datatype,double,double\n${TABLE}`,
    'types that name the time': `#datatype,dateTime,long\nsite,seen,v\na,2026-01-13 10:00,1\na,2026-01-13 11:00,2\n`,
    "a device's details": `,Inverter,Inverter\n,v,w\n,Analog,Analog\nYYYY-MM-DD hh:mm,[Wh],[Wh]\n${ROWS}`,
    'only spaces between cells': `Run 4\ntime   v  w\n${ROWS.replaceAll(',', '  ')}`,
    "a web server's directives":
      '#Date: 2026-01-13 09:00:00\n#Fields: date time v\n2026-01-13 10:00:00 1\n#Date: 2026-01-13 10:30:00\n#Fields: date time s v\n2026-01-13 11:00:00 - 2\n',
    'a header marked as fields':
      '#open\t2026-01-13-12-00-00\n#fields\tts\tnote\tv\n#types\ttime\tstring\tcount\n1768298400.5\ta b\t1\n1768302000.5\t-\t2\n#close\t2026-01-13-12-00-01\n',
    periods: 'period,v\n2026-01-13 10:00 to 2026-01-13 11:00,1\n2026-01-13 11:00 - 2026-01-13 12:00,2\n',
    'periods of a day': 'date,time,v\n2026-01-13,10:00-11:00,1\n2026-01-13,11:00-12:00,2\n',
    'two details to a row': `Model,RC,Serial,A7\nStart,2026-01-01 10:00,Stop,2026-02-01 10:00\nFirst,2026-01-01 10:00,Last,2026-02-01 10:00\n\n${TABLE}`,
    'a summary above it': `Max,Min,Began\n9,1,2026-01-01 10:00\n\n${TABLE}`,
    'totals with no label': `${TABLE},3,30\n`,
    'totals with the time of the first row': `${TABLE}2026-01-13 10:00,3,30\n`,
    'an average': `${TABLE}Average,1.5,15\n`,
    'a footer': `${TABLE}Made by an app\n\nExported,2026-03-01\nPage,1\n`,
    'statistics below it': `${TABLE}\nMeasure,Result\nHighest,2\nLowest,1\n`,
    'details that speak of the time': `time zone,UTC\ntime drift,3\n---,---\ntime,v\n2026-01-13 10:00,1\n2026-01-13 11:00,2\n`,
    'more numbers than names': 'Date; Time; v;\n\n2026/01/13 10:00:00 1 0 0\n2026/01/13 11:00:00 2 0 0\n',
    'a mark before the quotes of a cell': `time,note,v\n2026-01-13 10:00,'"--a,\nb",1\n2026-01-13 11:00,"it,'",2\n`,
    'its header again, and notes': `${TABLE}when,v,w\n,Board,Chip\n`,
    'a comment': TABLE.replace('10\n', '10\n# restarted, by hand\n'),
    'a delimiter after each row': `when;v\n2026-01-13 10:00;1;\n2026-01-13 11:00;2;\n`,
  }),
)('a table with %s gives only its readings', async ([, content]) => {
  expect(await hoursAndValues(content)).toBe('10=1 11=2');
});

test.for(
  Object.entries({
    'other columns': '\nsite,v,at,x,y\nBern,3,2026-01-13 12:00,0,0\n',
    'a title and units': '\nCellar\nv,Date,Time\n°C,,\n3,13.01.2026,12:00\n',
    'no empty row above it': 'time,w,v\n2026-01-13 12:00,30,3\n',
    annotations: '\n#group,false,false,true\n#default,,,\n,_time,v,host\n,2026-01-13T12:00:00Z,3,a\n',
    'statistics above it': '\nMeasure,Result\nHighest,2\n\nat,v\n2026-01-13 12:00,3\n',
  }),
)('a second table with %s is read by its own header', async ([, second]) => {
  expect(await hoursAndValues(TABLE + second)).toBe('10=1 11=2 12=3');
});

test('a reading that has lost its time is bad, and one that happens to be a sum is kept', async () => {
  expect((await readFile(`${TABLE},4,30\n`)).bad).toEqual([expect.stringContaining(':4: The time is empty')]);
  expect(await hoursAndValues(`${TABLE}2026-01-13 12:00,3,30\n`)).toBe('10=1 11=2 12=3');
  expect(await hoursAndValues(`${TABLE}2026-01-13 10:00,3,30\n2026-01-13 12:00,1,1\n`)).toBe('10=1 11=2 10=3 12=1');
});

test('comments that hold times are neither the header nor records', async () => {
  const notes = '#A\tSaved:\t14-01-2026 09:00:00\n#B\tSpan:\t13-01-2026 10:00:00\t2\n';
  const events = await eventsIn(`${notes}1\t13-01-2026 10:00:00\t4.5\n2\t13-01-2026 11:00:00\t5.5\n`);
  expect(events.map(({ data }) => data.column3)).toEqual(['4.5', '5.5']);
});

test('labels with their values are no header', async () => {
  const events = await eventsIn(`Mode:,Sum,Mean\nBins:,0,0\n\n${ROWS}`);
  expect(events.map(({ data }) => data.column2)).toEqual(['1', '2']);
});
