// Routes simulated typed records by topic and one condition: with the record adapter, and by a full parse of each with
// fast-xml-parser: npm run bench -- records
import { XMLParser } from 'fast-xml-parser';
import { RecordAdapter } from '../meta-services/adapters/record/adapter.ts';

const RECORDS = 2000;
const ROUNDS = 9;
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

const median = (numbers) => numbers.toSorted((a, b) => a - b)[numbers.length >> 1];

for (const fields of [2, 10, 50]) {
  const bodies = Array.from({ length: RECORDS }, (_, n) => simulate(n, fields));
  const micros = { tocsin: [], library: [] };
  const answers = new Set();
  for (let round = 0; round < ROUNDS; round++) {
    for (const [name, route] of Object.entries(ROUTERS)) {
      const before = process.cpuUsage();
      const routed = bodies.map(route);
      const { user, system } = process.cpuUsage(before);
      micros[name].push((user + system) / RECORDS);
      answers.add(routed.join());
    }
  }
  if (answers.size > 1) throw new Error('The two routed the records differently.');
  const [ours, theirs] = [median(micros.tocsin), median(micros.library)];
  console.log(
    `${fields} fields, ${bodies[0].length} bytes: Tocsin ${ours.toFixed(1)} µs, fast-xml-parser ${theirs.toFixed(1)} µs, ${(theirs / ours).toFixed(1)} times as fast`,
  );
}
