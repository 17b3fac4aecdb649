import { MAX_TABLE_ROWS } from '../../../engine/detection/tables.ts';
import { questionIn, reword } from '../../../formats/files/advice.ts';
import * as files from '../../../formats/files/index.ts';
import {
  InputError,
  MAX_FILE_BYTES,
  TooLargeError,
  isRecord,
  isZone,
  pageOfTable,
  quote,
  type Output,
  type Table,
} from '../../../sdk/internal.ts';
import type { FileChoices, FileEvents, FileReading } from './api/index.ts';
import type { Effort } from './effort.ts';

const MAX_EVENTS = 200_000;
const MAX_REMARKS = 20;
const MAX_TOPICS = 1000;
const MAX_ANSWERS = 50;
const maxUnpacked = { gzip: MAX_FILE_BYTES, workbook: MAX_FILE_BYTES };
/** The apostrophe with which an export keeps a spreadsheet from running a cell. */
const ESCAPED_FORMULA = /^'(?=[=+\-@\t\r＝＋－＠])/;

export type TimedEvent = files.FileEvent & { time: number };

function vet({ zone, encoding }: FileChoices): void {
  if (zone && !isZone(zone)) throw new InputError(`${quote(zone)} is no zone. Give one such as Europe/Berlin or UTC.`);
  if (encoding && !files.isEncoding(encoding))
    throw new InputError(`${quote(encoding)} is no encoding. Give one such as utf-8, windows-1252 or euc-kr.`);
}

/** A user's file in the broker's memory, which the readers of `tocsin backtest` read. */
export class Upload {
  /** In order of time, once they have been read. */
  events: TimedEvent[] | undefined;
  /** Once it has been read as one. */
  table: Table | undefined;
  private readonly parts: Buffer[] = [];
  private size = 0;

  constructor(private readonly name: string) {}

  private get source(): { name: string; bytes: Uint8Array } {
    if (this.parts.length !== 1) this.parts.push(Buffer.concat(this.parts.splice(0)));
    return { name: this.name, bytes: this.parts[0]! };
  }

  append(base64: string): void {
    const part = Buffer.from(base64, 'base64');
    if ((this.size += part.length) > MAX_FILE_BYTES)
      throw new TooLargeError(`A file can have ${MAX_FILE_BYTES / 2 ** 20} MiB at most. Use tocsin backtest for it.`);
    this.parts.push(part);
  }

  async readText(): Promise<Output<'files.text'>> {
    const remarks: string[] = [];
    const onRemark = (remark: files.Remark): void => void remarks.push(files.formatRemark(remark));
    return { text: await files.readDocumentFile(this.source, { maxUnpacked, onRemark }), remarks };
  }

  async readEvents(choices: FileChoices, effort: Effort): Promise<FileEvents> {
    const events: TimedEvent[] = [];
    const counts = new Map<string, number>();
    this.events = undefined;
    const reading = await this.read(choices, async (options) => {
      for await (const batch of files.readEvents([this.source], options)) {
        effort.check();
        for (const event of batch as TimedEvent[]) {
          counts.set(event.topic, (counts.get(event.topic) ?? 0) + 1);
          if (events.push(event) > MAX_EVENTS) {
            const most = MAX_EVENTS.toLocaleString('en');
            throw new TooLargeError(`${this.name} has over ${most} records. Take a part, or use tocsin backtest.`);
          }
        }
      }
      this.events = events.sort((a, b) => a.time - b.time);
    });
    if (reading.question?.choice === 'time') reading.question.answers = await this.fieldNames(choices);
    if (reading.question) return { ...reading, count: 0, topics: [] };
    const topics = [...counts].sort((a, b) => b[1] - a[1]).slice(0, MAX_TOPICS);
    return { ...reading, count: events.length, topics: topics.map(([topic, count]) => ({ topic, count })) };
  }

  async readTable(choices: FileChoices): Promise<Output<'files.table'>> {
    this.table = undefined;
    const { question, remarks } = await this.read(choices, async (options) => {
      const { columns, rows } = await files.readLookupTable(
        this.source,
        MAX_TABLE_ROWS,
        (remark) => options.onRemark(remark),
        options,
      );
      if (rows.length > MAX_TABLE_ROWS)
        throw new TooLargeError(`A lookup table can have ${MAX_TABLE_ROWS} rows at most. Split it.`);
      const unescape = (cells: string[]): string[] => cells.map((cell) => cell.replace(ESCAPED_FORMULA, ''));
      this.table = { columns: unescape(columns), rows: rows.map(unescape) };
    });
    return { question, remarks, table: this.table && pageOfTable(this.table, 0) };
  }

  /** Gathers a reader's remarks. A refusal that one of the choices would settle becomes a question. */
  private async read(
    choices: FileChoices,
    work: (options: files.EventOptions) => Promise<void>,
  ): Promise<FileReading & { leftOut: number }> {
    vet(choices);
    const reading = { remarks: [] as string[], leftOut: 0 };
    const onRemark = (remark: files.Remark): void => {
      if (remark.bad) reading.leftOut++;
      if (reading.remarks.length < MAX_REMARKS) reading.remarks.push(files.formatRemark(reword(remark, 'form')));
    };
    try {
      await work({ ...choices, maxUnpacked, onRemark });
      return reading;
    } catch (error) {
      const question = questionIn(error);
      if (!question) throw error;
      return { ...reading, question };
    }
  }

  private async fieldNames(choices: FileChoices): Promise<string[]> {
    const options = { ...choices, purpose: 'backtest' as const, maxUnpacked, onRemark: () => undefined };
    for await (const [first] of files.readRecords(this.source, options))
      if (first) return isRecord(first.data) ? Object.keys(first.data).slice(0, MAX_ANSWERS) : [];
    return [];
  }
}
