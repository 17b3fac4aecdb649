import { strToU8, zipSync } from 'fflate';

const MAIN = 'http://schemas.openxmlformats.org/spreadsheetml/2006/main';
const RELATIONS = 'http://schemas.openxmlformats.org/officeDocument/2006/relationships';
const TYPE = 'application/vnd.openxmlformats-officedocument.spreadsheetml';

export const textCell = (text, attributes = '') => `<c${attributes} t="inlineStr"><is><t>${text}</t></is></c>`;

/** Each sheet is what stands in its `<worksheet>`, and is named s0, s1 and so on. Style 1 is a date, and 2 is `[h]:mm`. */
export function workbookOf(sheets, { settings = '', prefix = '' } = {}) {
  const each = (make) => sheets.map((_, n) => make(n)).join('');
  const part = (root, inside) => {
    const xml = `<${root} xmlns${prefix && `:${prefix}`}="${MAIN}" xmlns:r="${RELATIONS}">${inside}</${root}>`;
    return prefix ? xml.replace(/<\/?/g, `$&${prefix}:`) : xml;
  };
  const files = {
    '[Content_Types].xml': `<Types xmlns="http://schemas.openxmlformats.org/package/2006/content-types"><Override PartName="/xl/workbook.xml" ContentType="${TYPE}.sheet.main+xml"/><Override PartName="/xl/styles.xml" ContentType="${TYPE}.styles+xml"/></Types>`,
    'xl/workbook.xml': part(
      'workbook',
      `<workbookPr ${settings}/><sheets>${each((n) => `<sheet name="s${n}" sheetId="${n + 1}" r:id="r${n}"/>`)}</sheets>`,
    ),
    'xl/_rels/workbook.xml.rels': `<Relationships>${each((n) => `<Relationship Id="r${n}" Type="${RELATIONS}/worksheet" Target="${n}.xml"/>`)}</Relationships>`,
    'xl/styles.xml': part('styleSheet', '<cellXfs><xf numFmtId="0"/><xf numFmtId="22"/><xf numFmtId="46"/></cellXfs>'),
    ...Object.fromEntries(sheets.map((sheet, n) => [`xl/${n}.xml`, part('worksheet', sheet)])),
  };
  return Buffer.from(zipSync(Object.fromEntries(Object.entries(files).map(([name, xml]) => [name, strToU8(xml)]))));
}

/** A sheet of text, with no places given for its rows and cells. */
export const sheetOf = (rows) =>
  `<sheetData>${rows.map((cells) => `<row>${cells.map((text) => textCell(text)).join('')}</row>`).join('')}</sheetData>`;
