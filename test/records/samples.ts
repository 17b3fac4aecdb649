import { readFileSync } from 'node:fs';
import iconv from 'iconv-lite';

export const BOILER = readFileSync('test/cases/record.xml', 'utf8');

export const entry = (key, type, text) =>
  `<HASHTABLE><KEY type="string">${key}</KEY><VALUE type="${type}">${text}</VALUE></HASHTABLE>`;

export const bare = (entries = '', more = '') =>
  `<START_CLASS><domainName>Plant</domainName><typeName>Check</typeName>${more}<dataFields type="hashtable">${entries}</dataFields></START_CLASS>`;

export const record = (entries?, more?) => `<configuration>${bare(entries, more)}</configuration>`;
export const numbered = (n) => record(entry('n', 'int', n));

/** Each text has what a careless reader trips on: letters beyond the standard, or a second byte that is `]`. */
export const TEXTS = {
  'EUC-KR': '부산 똠방각하',
  GBK: '北京 乚]>乚',
  Shift_JIS: 'ｱ表 ゾ]>ｱ',
  'windows-1252': '“5 €”',
  'UTF-16LE': '㰼㸾 😀',
  'UTF-16BE': '㰼㸾 😀',
  'UTF-8': '부산 😀',
};

export function encoded(encoding) {
  const text = `<?xml version="1.0" encoding="${encoding}"?>\n${record(entry('site', 'string', `<![CDATA[${TEXTS[encoding]}]]>`))}\n`;
  return iconv.encode(text, encoding, { addBOM: encoding === 'UTF-16LE' });
}
