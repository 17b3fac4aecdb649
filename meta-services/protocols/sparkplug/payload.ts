/**
 * Sparkplug B's payload. Tahu's own decoder for JavaScript gives null for a metric with no datatype, which is how the
 * specification says to send data, so this reads the protobuf itself.
 */
import { unzipSync } from 'node:zlib';
import { parse } from 'protobufjs';
import { InputError, messageOf } from '../../../sdk/internal.ts';

const scalars = (first: number): string =>
  [
    'uint32 intValue',
    'uint64 longValue',
    'float floatValue',
    'double doubleValue',
    'bool booleanValue',
    'string stringValue',
  ]
    .map((field, index) => `optional ${field} = ${first + index};`)
    .join(' ');

/** The numbers are those of Sparkplug 3.0, chapter 6. */
const PAYLOAD = parse(
  `syntax = "proto2";
  message Payload {
    optional uint64 timestamp = 1; repeated Metric metrics = 2; optional uint64 seq = 3; optional string uuid = 4; optional bytes body = 5; }
  message Metric {
    optional string name = 1; optional uint64 alias = 2; optional uint64 timestamp = 3; optional uint32 datatype = 4;
    optional bool isHistorical = 5; optional bool isNull = 7; optional Properties properties = 9; ${scalars(10)}
    optional bytes bytesValue = 16; optional DataSet datasetValue = 17; optional Template templateValue = 18; }
  message Properties { repeated string keys = 1; repeated Property values = 2; }
  message Property { optional uint32 datatype = 1; optional bool isNull = 2; ${scalars(3)} }
  message DataSet { repeated string columns = 2; repeated uint32 types = 3; repeated Row rows = 4; }
  message Row { repeated Cell elements = 1; }
  message Cell { ${scalars(1)} }
  message Template { repeated Metric metrics = 2; optional bool isDefinition = 5; }`,
  { keepCase: true },
).root.lookupType('Payload');

/** A `uint64` is its digits. */
export interface Carried {
  datatype?: number;
  isNull?: boolean;
  intValue?: number;
  longValue?: string;
  floatValue?: number;
  doubleValue?: number;
  booleanValue?: boolean;
  stringValue?: string;
  bytesValue?: Buffer;
  datasetValue?: { columns: string[]; types: number[]; rows: { elements: Carried[] }[] };
}

export interface Metric extends Carried {
  name?: string;
  alias?: string;
  timestamp?: string;
  isHistorical?: boolean;
  properties?: { keys: string[]; values: Carried[] };
  templateValue?: { metrics: Metric[]; isDefinition?: boolean };
}

export interface Payload {
  timestamp?: string;
  seq?: string;
  metrics: Metric[];
  uuid?: string;
  body?: Buffer;
}

const decode = (bytes: Uint8Array): Payload =>
  PAYLOAD.toObject(PAYLOAD.decode(Buffer.from(bytes)), { longs: String, arrays: true }) as Payload;

/** Throws an `InputError`. */
export function readPayload(bytes: Uint8Array, maxInflatedBytes: number): Payload {
  try {
    const payload = decode(bytes);
    if (payload.uuid !== 'SPBV1.0_COMPRESSED') return payload;
    // Its start says whether it is DEFLATE or GZIP.
    return decode(unzipSync(payload.body ?? '', { maxOutputLength: maxInflatedBytes }));
  } catch (error) {
    throw new InputError(`The body is not a Sparkplug B payload: ${messageOf(error)}.`);
  }
}

const BOOLEAN = 11;

export function rebirthRequest(timestamp: number): Uint8Array {
  const metrics = [{ name: 'Node Control/Rebirth', timestamp, datatype: BOOLEAN, booleanValue: true }];
  return PAYLOAD.encode({ timestamp, metrics }).finish();
}
