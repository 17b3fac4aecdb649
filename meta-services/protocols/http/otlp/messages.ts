/** OTLP's messages, as far as they are read here. Either encoding becomes the same plain objects. */
import { Reader, parse, type Type } from 'protobufjs';
import {
  InputError,
  TooLargeError,
  plural,
  decodeBody,
  isRecord,
  messageOf,
  quote,
  readJsonBody,
  stringifyJson,
  z,
} from '../../../../sdk/internal.ts';

/** The numbers are those of opentelemetry-proto 1. An exponential histogram is read for its totals alone. */
const SCHEMA = `syntax = "proto3";
message AnyValue { oneof value {
  string stringValue = 1; bool boolValue = 2; int64 intValue = 3; double doubleValue = 4;
  Values arrayValue = 5; Pairs kvlistValue = 6; bytes bytesValue = 7; } }
message Values { repeated AnyValue values = 1; }
message Pairs { repeated Pair values = 1; }
message Pair { string key = 1; AnyValue value = 2; }
message Resource { repeated Pair attributes = 1; }
message Scope { string name = 1; }

message Logs { repeated ResourceLogs resourceLogs = 1; }
message ResourceLogs { Resource resource = 1; repeated ScopeLogs scopeLogs = 2; }
message ScopeLogs { Scope scope = 1; repeated LogRecord logRecords = 2; }
message LogRecord {
  fixed64 timeUnixNano = 1; int32 severityNumber = 2; string severityText = 3; AnyValue body = 5; repeated Pair attributes = 6;
  bytes traceId = 9; bytes spanId = 10; fixed64 observedTimeUnixNano = 11; string eventName = 12; }

message Metrics { repeated ResourceMetrics resourceMetrics = 1; }
message ResourceMetrics { Resource resource = 1; repeated ScopeMetrics scopeMetrics = 2; }
message ScopeMetrics { Scope scope = 1; repeated Metric metrics = 2; }
message Metric {
  string name = 1; string unit = 3;
  Numbers gauge = 5; Numbers sum = 7; Histogram histogram = 9; Exponential exponentialHistogram = 10; Summary summary = 11; }
message Numbers { repeated NumberPoint dataPoints = 1; int32 aggregationTemporality = 2; }
message Histogram { repeated HistogramPoint dataPoints = 1; int32 aggregationTemporality = 2; }
message Exponential { repeated ExponentialPoint dataPoints = 1; int32 aggregationTemporality = 2; }
message Summary { repeated SummaryPoint dataPoints = 1; }
message NumberPoint {
  fixed64 timeUnixNano = 3; oneof value { double asDouble = 4; sfixed64 asInt = 6; } repeated Pair attributes = 7; uint32 flags = 8; }
message HistogramPoint {
  fixed64 timeUnixNano = 3; fixed64 count = 4; optional double sum = 5; repeated fixed64 bucketCounts = 6;
  repeated double explicitBounds = 7; repeated Pair attributes = 9; uint32 flags = 10; optional double min = 11; optional double max = 12; }
message ExponentialPoint {
  repeated Pair attributes = 1; fixed64 timeUnixNano = 3; fixed64 count = 4; optional double sum = 5; uint32 flags = 10;
  optional double min = 12; optional double max = 13; }
message SummaryPoint {
  fixed64 timeUnixNano = 3; fixed64 count = 4; double sum = 5; repeated Quantile quantileValues = 6; repeated Pair attributes = 7; uint32 flags = 8; }
message Quantile { double quantile = 1; double value = 2; }

message Response { PartialSuccess partialSuccess = 1; }
message PartialSuccess { int64 rejected = 1; string errorMessage = 2; }
message Status { string message = 2; }`;

const { root } = parse(SCHEMA, { keepCase: true });
const typeOf = (name: string): Type => root.lookupType(name);

/** JSON may have null for whatever is absent. */
const list = <Item extends z.ZodType>(item: Item): z.ZodType<z.output<Item>[]> =>
  z
    .array(item)
    .nullish()
    .transform((items) => items ?? []);
const text = z.string().nullish();
const bytes = (encoding: 'hex' | 'base64'): z.ZodType<string> =>
  z.union([z.string(), z.instanceof(Uint8Array).transform((given) => Buffer.from(given).toString(encoding))]);

/** Exact past 2^53, as whole numbers in conditions are. */
const whole = z
  .union([z.number(), z.bigint(), z.string().regex(/^-?\d{1,20}$/)], 'It must be a whole number')
  .transform((given) =>
    typeof given === 'number' || Number.isSafeInteger(Number(given)) ? Number(given) : BigInt(given),
  );

/** JSON has no NaN and no infinity. The one is null, and the other the largest number, which compares as it would. */
const double = z
  .custom<unknown>(
    (given) =>
      typeof given === 'number' ||
      given === 'NaN' ||
      (/^(?:string|bigint)$/.test(typeof given) && !Number.isNaN(Number(given))),
    'It must be a number',
  )
  .transform((given) =>
    Number.isNaN(Number(given)) ? null : Math.max(-Number.MAX_VALUE, Math.min(Number(given), Number.MAX_VALUE)),
  );

export type AnyValue = string | number | bigint | boolean | null | AnyValue[] | Attributes;
export type Attributes = { [name: string]: AnyValue };

const attributes: z.ZodType<Attributes> = list(
  z.object({ key: text, value: z.lazy(() => anyValue).nullish() }),
).transform((pairs) => Object.fromEntries(pairs.map(({ key, value }) => [key ?? '', value ?? null])));

const anyValue: z.ZodType<AnyValue> = z
  .object({
    ...{
      stringValue: text,
      boolValue: z.boolean().nullish(),
      intValue: whole.nullish(),
      doubleValue: double.nullish(),
    },
    bytesValue: bytes('base64').nullish(),
    arrayValue: z
      .object({ values: list(z.lazy(() => anyValue)) })
      .transform(({ values }) => values)
      .nullish(),
    kvlistValue: z
      .object({ values: attributes })
      .transform(({ values }) => values)
      .nullish(),
  })
  .transform((choices) => Object.values(choices).find((value) => value !== undefined && value !== null) ?? null);

const resource = z.object({ attributes }).nullish();
const scope = z.object({ name: text }).nullish();

const LogRecord = z.object({
  ...{ timeUnixNano: whole.nullish(), observedTimeUnixNano: whole.nullish() },
  ...{ severityNumber: z.int().nullish(), severityText: text, body: anyValue.nullish(), attributes },
  ...{ traceId: bytes('hex').nullish(), spanId: bytes('hex').nullish(), eventName: text },
});

const Point = z.object({
  ...{ timeUnixNano: whole.nullish(), attributes, flags: z.int().nullish() },
  ...{ asDouble: double.nullish(), asInt: whole.nullish() },
  ...{ count: whole.nullish(), sum: double.nullish(), min: double.nullish(), max: double.nullish() },
  ...{ bucketCounts: list(whole), explicitBounds: list(double) },
  quantileValues: list(z.object({ quantile: double.nullish(), value: double.nullish() })),
});
export type Point = z.output<typeof Point>;

const points = z.object({ dataPoints: list(Point), aggregationTemporality: z.int().nullish() }).nullish();
const Metric = z.object({
  name: text,
  unit: text,
  gauge: points,
  sum: points,
  histogram: points,
  exponentialHistogram: points,
  summary: points,
});

export const REQUESTS = {
  Logs: z.object({
    resourceLogs: list(z.object({ resource, scopeLogs: list(z.object({ scope, logRecords: list(LogRecord) })) })),
  }),
  Metrics: z.object({
    resourceMetrics: list(z.object({ resource, scopeMetrics: list(z.object({ scope, metrics: list(Metric) })) })),
  }),
};
export type Logs = z.output<typeof REQUESTS.Logs>;
export type Metrics = z.output<typeof REQUESTS.Metrics>;

/** A part can be as short as two bytes, so a limit on bytes alone would let a request take seconds and gigabytes. */
const MAX_PARTS = 500_000;

function partCounter(): () => void {
  let count = 0;
  return () => {
    if (++count > MAX_PARTS)
      throw new TooLargeError(`It has more than ${plural(MAX_PARTS, 'part')}. Send smaller batches.`);
  };
}

export interface Encoding {
  readonly contentType: string;
  /** Throws an `InputError`. */
  decode(name: keyof typeof REQUESTS, body: Uint8Array): unknown;
  encode(name: 'Response' | 'Status', message: object): Uint8Array | string;
}

export const ENCODINGS: readonly Encoding[] = [
  {
    contentType: 'application/x-protobuf',
    decode(name, body) {
      const [reader, count] = [Reader.create(body), partCounter()];
      // The length of each inner message is read with this.
      const size = reader.size.bind(reader);
      reader.size = () => (count(), size());
      try {
        return typeOf(name).toObject(typeOf(name).decode(reader), { longs: String });
      } catch (error) {
        if (error instanceof TooLargeError) throw error;
        throw new InputError(`The body is not OTLP's ${name.toLowerCase()} as protobuf: ${messageOf(error)}.`);
      }
    },
    encode: (name, message) => typeOf(name).encode(message).finish(),
  },
  {
    contentType: 'application/json',
    decode(name, body) {
      const [json, count] = [decodeBody(body), partCounter()];
      for (let at = json.indexOf('{'); at >= 0; at = json.indexOf('{', at + 1)) count();
      const [request, key] = [readJsonBody(json), `resource${name}`];
      // Unknown names are to be ignored, but a body of nothing else would be lost with an answer of success.
      const names = isRecord(request) ? Object.keys(request) : [];
      if (names.length && !names.includes(key))
        throw new InputError(
          `The body is not OTLP's ${name.toLowerCase()}: it has ${quote(names[0]!)}, and no ${key}.`,
        );
      return request;
    },
    encode: (_name, message) => stringifyJson(message),
  },
];
