// Routes simulated typed records by topic and one condition: with the record adapter, and by a full parse of each with
// fast-xml-parser.
import { XMLParser } from 'fast-xml-parser';
import { RecordAdapter } from '../../meta-services/adapters/record/adapter.ts';
import { median } from '../support/tocsin.js';

const RECORDS = 2000;
const TARGET = 3;
const TYPE = 'application/xml';

const entry = (key, type, value) =>
  `<HASHTABLE><KEY type="string">${key}</KEY><VALUE type="${type}">${value}</VALUE></HASHTABLE>`;

/** The field that decides comes last. */
function simulate(n, fields) {
  const others = Array.from({ length: fields - 1 }, (_, i) =>
    i % 2 ? entry(`Count${i}`, 'int', n + i) : entry(`Label${i}`, 'string', `B-${n}`),
  );
  return Buffer.from(`<?xml version="1.0" encoding="utf-8"?>
<configuration>
  <START_CLASS type="class" classname="plant.StructuredEvent">
    <domainName type="string">Plant</domainName>
    <typeName type="string">${n % 3 ? 'BoilerCheck' : 'PumpCheck'}</typeName>
    <eventName type="string">Pressure_High</eventName>
    <timestamp type="long">${1767607200000 + n}</timestamp>
    <priority type="int">${n % 10}</priority>
    <headerFields type="hashtable">${entry('Site', 'string', '부산')}</headerFields>
    <dataFields type="hashtable">
      ${[...others, entry('Bar', 'double', (n % 200) / 10)].join('\n      ')}
    </dataFields>
    <optionalField type="string">NULL</optionalField>
  </START_CLASS>
</configuration>`);
}

const adapter = new RecordAdapter();
const parser = new XMLParser({ ignoreAttributes: false, isArray: (name) => name === 'HASHTABLE' });

const ROUTERS = {
  tocsin(body) {
    const [event] = adapter.unpack({ topic: '', body, contentType: TYPE }, TYPE);
    return event.topic === 'Plant/BoilerCheck' && adapter.read(event, TYPE).field('Bar') > 12;
  },
  library(body) {
    const { domainName, typeName, dataFields } = parser.parse(body.toString()).configuration.START_CLASS;
    const bar = dataFields.HASHTABLE.find(({ KEY }) => KEY['#text'] === 'Bar').VALUE['#text'];
    return `${domainName['#text']}/${typeName['#text']}` === 'Plant/BoilerCheck' && bar > 12;
  },
};

function compare(fields, repeats) {
  const bodies = Array.from({ length: RECORDS }, (_, n) => simulate(n, fields));
  const rates = { tocsin: [], library: [] };
  const answers = new Set();
  // The first round is to warm up.
  for (let round = 0; round <= repeats; round++) {
    for (const [name, route] of Object.entries(ROUTERS)) {
      const began = performance.now();
      const routed = bodies.map(route);
      if (round > 0) rates[name].push((RECORDS * 1000) / (performance.now() - began));
      answers.add(routed.join());
    }
  }
  if (answers.size > 1) throw new Error('The two routed the records differently.');
  const [tocsin, other] = [median(rates.tocsin), median(rates.library)];
  const what = `${fields} fields, ${bodies[0].length.toLocaleString('en-US')} bytes`;
  const ratio = tocsin / other;
  return {
    what,
    tocsin,
    other,
    otherName: 'fast-xml-parser',
    unit: 'records/s',
    ratio,
    goal: TARGET,
    met: ratio >= TARGET,
  };
}

export const rows = [
  {
    id: 'records',
    work: 'Routing typed XML records',
    target: `${TARGET} times a full parse of each with fast-xml-parser`,
    run: async ({ repeats }) => [2, 10, 50].map((fields) => compare(fields, repeats)),
  },
];
