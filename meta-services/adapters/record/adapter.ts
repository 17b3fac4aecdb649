import {
  Fit,
  InputError,
  RECORD_TAG,
  XmlSplitter,
  charsetOf,
  decodeXml,
  decoderFor,
  findRecords,
  looksLikeXml,
  parseXml,
  xmlTypeFor,
  type Adapter,
  type Content,
  type EventInit,
  type Payload,
  type TypedRecord,
} from '../../../sdk/internal.ts';
import { readElements } from './elements.ts';
import { writeRecord } from './writer.ts';

const MAX_DOCUMENTS = 100_000;
const UNSAID = ['', 'text/plain', 'application/octet-stream'];
const encoder = new TextEncoder();
const lenient = decoderFor('utf-8', false);

const isXmlType = (mediaType: string): boolean => /^(?:application|text)\/xml$|\+xml$/.test(mediaType);

/** The documents of a body, each with its encoding. Where it stops being XML, the rest is the last. */
function split(whole: Payload): Payload[] {
  const { topic, body } = whole;
  const charset = charsetOf(whole.contentType)?.toLowerCase();
  const splitter = new XmlSplitter(charset);
  const documents: Payload[] = [];
  for (let start = 0, end; start < body.length; start = splitter.skipBlanks(body, end)) {
    try {
      end = splitter.findEnd(body, start);
      if (end < 0 && splitter.isIdle) break;
    } catch {
      // Reading the rest will name the fault, and its line too.
      end = -1;
    }
    if (end < 0) end = body.length;
    const document = { topic, body: body.subarray(start, end), contentType: xmlTypeFor(charset ?? splitter.encoding) };
    if (documents.push(document) > MAX_DOCUMENTS)
      throw new InputError(
        `The body has more than ${MAX_DOCUMENTS.toLocaleString('en-US')} records. Send it in parts.`,
      );
  }
  return documents;
}

export class RecordAdapter implements Adapter {
  readonly writer = { format: 'xml', write: writeRecord };
  /** An event is routed right after it is unpacked, which need not cost a second pass. */
  private last: { body: Uint8Array; record: TypedRecord } | undefined;

  fit({ body }: Payload, mediaType: string): number {
    if (isXmlType(mediaType)) return Fit.byContentType;
    return UNSAID.includes(mediaType) && looksLikeXml(body) ? Fit.byLook : Fit.none;
  }

  read({ body, contentType }: Payload): Content {
    if (body === this.last?.body) return this.last.record;
    return parseXml(decodeXml(body, contentType), (root, source) => {
      const records = findRecords(root, source);
      if (records.length > 1)
        throw new InputError(`The body holds ${records.length} records. Send one in each message.`);
      return records[0] ?? readElements(root);
    });
  }

  unpack(payload: Payload, mediaType: string): EventInit[] {
    const { topic, body, contentType } = payload;
    try {
      return this.unpackAll(payload);
    } catch (error) {
      // Only a body that says what it is can be wrong. Any other is passed on as it came.
      const saysSo = isXmlType(mediaType) || !topic || lenient.decode(body).includes(RECORD_TAG);
      if (saysSo || !(error instanceof InputError)) throw error;
      return [{ topic, body, contentType }];
    }
  }

  /** Most bodies are one document, so only one that cannot be read as that is split. */
  private unpackAll(payload: Payload): EventInit[] {
    try {
      return this.unpackDocument(payload);
    } catch (error) {
      const documents = split(payload);
      if (documents.length < 2) throw error;
      return documents.flatMap((document, index) => {
        try {
          return this.unpackDocument(document);
        } catch (fault) {
          throw fault instanceof InputError ? new InputError(`Record ${index + 1}: ${fault.message}`) : fault;
        }
      });
    }
  }

  private unpackDocument({ topic, body, contentType }: Payload): EventInit[] {
    const records = parseXml(decodeXml(body, contentType), findRecords);
    if (!topic && !(records.length && records.every((record) => record.topic))) {
      throw new InputError(`The XML names no topic. Give it a <${RECORD_TAG}> with a <domainName> and a <typeName>.`);
    }
    if (!records.length) return [{ topic, body, contentType }];
    const isAlone = records.length === 1;
    if (isAlone) this.last = { body, record: records[0]! };
    return records.map((record) => ({
      topic: topic || record.topic,
      body: isAlone ? body : encoder.encode(`<configuration>${record.xml}</configuration>`),
      contentType: isAlone ? contentType : xmlTypeFor('utf-8'),
      time: record.time,
      priority: record.priority,
      headers: record.headers,
    }));
  }
}
