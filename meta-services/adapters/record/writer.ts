import {
  NULL_TEXT,
  RECORD_TAG,
  TypedRecord,
  escapeXmlText,
  fitsBits,
  isRecord,
  toData,
  xmlTypeFor,
  type Data,
  type TocsinEvent,
} from '../../../sdk/internal.ts';

// eslint-disable-next-line no-control-regex
const NOT_IN_XML = /[\0-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]/g;
const encoder = new TextEncoder();

function typeAndText(value: Data): [string, string] {
  if (value === null) return ['string', NULL_TEXT];
  switch (typeof value) {
    case 'string':
      return [
        'string',
        value === NULL_TEXT ? `<![CDATA[${value}]]>` : escapeXmlText(value).replace(NOT_IN_XML, '\uFFFD'),
      ];
    case 'boolean':
      return ['boolean', String(value)];
    case 'number':
      return [!Number.isSafeInteger(value) ? 'double' : fitsBits(value, 32) ? 'int' : 'long', String(value)];
    case 'bigint':
      return [fitsBits(value, 64) ? 'long' : 'double', String(value)];
    default: {
      const entries: [Data, Data][] = Array.isArray(value) ? [...value.entries()] : Object.entries(value);
      return [
        'hashtable',
        entries.map(([key, each]) => `<HASHTABLE>${element('KEY', key)}${element('VALUE', each)}</HASHTABLE>`).join(''),
      ];
    }
  }
}

function element(name: string, value: Data): string {
  const [type, text] = typeAndText(value);
  return `<${name} type="${type}">${text}</${name}>`;
}

function fieldsOf({ data, content, form }: TocsinEvent): Data {
  if (!isRecord(data)) return data === null ? {} : { value: data };
  // A table's cells are text, of which some are numbers.
  return form === 'untyped'
    ? Object.fromEntries(Object.keys(data).map((name) => [name, toData(content.field(name))]))
    : data;
}

/** Gives nothing for an event that is a typed record already. */
export function writeRecord(event: TocsinEvent): { body: Uint8Array; contentType: string } | undefined {
  if (event.content instanceof TypedRecord) return undefined;
  const [, domainName = null, typeName] = /^(?:([^/]+)\/)?(.+)$/s.exec(event.topic)!;
  const { eventName = null, optionalField = null, ...headers } = event.headers;
  const parts = [
    element('domainName', domainName),
    element('typeName', typeName!),
    element('eventName', eventName),
    `<timestamp type="long">${Math.floor(event.time)}</timestamp>`,
    element('priority', event.priority),
    element('headerFields', headers),
    element('dataFields', fieldsOf(event)),
    element('optionalField', optionalField),
  ];
  const record = `<${RECORD_TAG} type="class" classname="StructuredEvent">${parts.join('')}</${RECORD_TAG}>`;
  return {
    body: encoder.encode(`<?xml version="1.0" encoding="utf-8"?>\n<configuration>${record}</configuration>`),
    contentType: xmlTypeFor(undefined),
  };
}
