import iconv from 'iconv-lite';

/**
 * A `TextDecoder` for all but UTF-8. Node's own misreads Windows-1252 and Korean, and lacks the names that Java and Python
 * write. In a browser, package.json puts `code-page.browser.ts` in this file's place.
 */
export class CodePageDecoder {
  private readonly decoder;
  private readonly fatal;

  constructor(encoding: string, { fatal }: { fatal: boolean }) {
    this.decoder = iconv.getDecoder(encoding);
    // The library puts U+FFFD for bytes that mean nothing, and only in Unicode can that be the text itself.
    this.fatal = fatal && !/^utf/i.test(encoding);
  }

  decode({ buffer, byteOffset, length }: Uint8Array, options?: { stream: boolean }): string {
    let text = this.decoder.write(Buffer.from(buffer, byteOffset, length));
    if (!options?.stream) text += this.decoder.end() ?? '';
    if (this.fatal && text.includes('\uFFFD')) throw new TypeError('The bytes are not in this encoding.');
    return text;
  }
}
