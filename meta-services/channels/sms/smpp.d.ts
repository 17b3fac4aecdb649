/** The little of the `smpp` package that is used here. It has no types of its own. */
declare module 'smpp' {
  export class PDU {
    constructor(command: string | Buffer, fields?: object);
    command: string;
    command_status: number;
    sequence_number: number;
    message_id?: string;
    source_addr?: string;
    source_addr_ton?: number;
    destination_addr?: string;
    esm_class?: number;
    data_coding?: number;
    short_message?: Buffer;
    message_payload?: Buffer;
    receipted_message_id?: string;
    message_state?: number;
    sar_msg_ref_num?: number;
    sar_total_segments?: number;
    sar_segment_seqnum?: number;
    isResponse(): boolean;
    response(fields?: { command_status: number }): PDU;
    toBuffer(): Buffer;
    protected _filter(): void;
  }
  interface Alphabet {
    match(text: string): boolean;
    encode(text: string): Buffer;
    decode(bytes: Buffer): string;
  }
  const smpp: {
    PDU: typeof PDU;
    /** Its `ASCII` is GSM 03.38, a septet to a byte. */
    encodings: Record<'ASCII' | 'UCS2', Alphabet>;
    errors: Record<string, number>;
  };
  export default smpp;
}
