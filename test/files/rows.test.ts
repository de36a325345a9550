import { expect, test } from "bun:test";
import { join } from "node:path";
import * as fc from "fast-check";
import { strFromU8, unzipSync, zipSync } from "fflate";
import { writeXlsx } from "hucre";
import { encodeTable, readRows } from "../../src/files/rows.ts";
import { parseCsv, writeCsv } from "../../src/files/spreadsheet/csv.ts";
import { tableIn } from "../../src/files/spreadsheet/find-table.ts";
import { tableOf, uniqueColumns } from "../../src/files/table.ts";
import { tempDir } from "../support/errand.ts";

const { signal } = new AbortController();
const read = (content, options = {}) =>
  readRows({ path: join(tempDir({ file: content }), "file"), name: "people", ...options }, signal);
function csvTable(text) {
  const { columns, rows } = tableIn(parseCsv(text).rows);
  return { columns, rows };
}

const CLEAN = 'name,amount,zip\nZoë,12.50,01067\n"Lee, Ann",-3,75001\n';
const PEOPLE = [
  { name: "Zoë", amount: "12.50", zip: "01067" },
  { name: "Lee, Ann", amount: "-3", zip: "75001" },
];

test.each([
  ["CRLF", CLEAN.replaceAll("\n", "\r\n")],
  ["CR, and no last line break", CLEAN.trim().replaceAll("\n", "\r")],
  ["semicolons", "name;amount;zip\nZoë;12.50;01067\nLee, Ann;-3;75001"],
  ["tabs", "name\tamount\tzip\nZoë\t12.50\t01067\nLee, Ann\t-3\t75001"],
  ["a sep line", "sep=|\nname|amount|zip\nZoë|12.50|01067\nLee, Ann|-3|75001"],
  ["spaces after separators", 'name , amount, zip\n Zoë, 12.50, 01067\n "Lee, Ann", "-3", 75001'],
  ["a title", `Customers, by city\n\n${CLEAN}`],
  ["a title that Excel padded", `Customers,,\n${CLEAN}`],
  ["export details", `Exported,2031-02-03\nBy,Ann\n\n${CLEAN}`],
  ["comments", `# Exported: today\n# Source: shop, north\n${CLEAN}`],
  ["details with colons", `Account:,12\nOwner:,Ann\n\n${CLEAN}`],
  ["empty rows and columns", ',name,amount,zip,\n,,,,\n,Zoë,12.50,01067,\n  \n,"Lee, Ann",-3,75001,\n,,,,'],
  ["a row of units", CLEAN.replace("\n", "\n,EUR,\n")],
  ["a total", `${CLEAN}Total,9.5,\n`],
  ["accents as macOS stores them", CLEAN.normalize("NFD")],
])("a CSV with %s gives the rows of a clean one", (_, text) => {
  expect(csvTable(text)).toEqual(tableOf(PEOPLE));
});

test.each([
  ["a;b\n1,5;2,5\n3,5;4,5", ["a", "b"], 2],
  ["tags\na|b\nc\nd", ["tags"], 3],
  ["id,tags\n1,a|b|c\n2,d|e|f", ["id", "tags"], 2],
  [",2030,2031\nTea,1,2", ["Column 1", "2030", "2031"], 1],
  ["a,b,c,d\n1\n2,,,\n3,3,3,3", ["a", "b", "c", "d"], 3],
  ["a,a,,b\n1,2,3,4", ["a", "a 2", "Column 3", "b"], 1],
  ["firm,staff\nShell,5\nBP,7\nTotal,9", ["firm", "staff"], 3],
  ['size,item\n5",nail\n6",bolt', ["size", "item"], 2],
  ["Email,\na@x,\nb@x,\nc@x,call first\nd@x,", ["Email", "Column 2"], 4],
  ["Sales,,\n,2030,2031\nTea,1,2", ["Column 1", "2030", "2031"], 1],
  ["id,qty\nTBD,\n1,5\n2,6", ["id", "qty"], 3],
  ["name,city\nAnn,Rome\n\nBo,Oslo", ["name", "city"], 2],
  ['n,output\n1,"| a | b |\n|---|---|\n| 1 | 2 |\n| 3 | 4 |"\n2,"| a | b |\n|---|---|"', ["n", "output"], 2],
  [`n,output\n1,"${"| a | b |\n".repeat(9000)}"`, ["n", "output"], 1],
])("file %# keeps its header and every row", (text, columns, count) => {
  const table = csvTable(text);
  expect([table.columns, table.rows.length]).toEqual([columns, count]);
});

test.each([
  ["Name,\nAnn,\nBo,call first\nCy,", 1, 3],
  ["Name,\nAnn,call first\nBo,later", 1, 2],
  ["Name,,\nAnn,,\nBo,x,y\nCy,,", 1, 3],
  ["Name,\nAnn,\nBo,5\nCy,6", 1, 2],
  ["Email,\n\na@x,call first\nb@x,", 1, 3],
  ["name,city\nAnn,Rome\n\nname,city,zip\nBo,Oslo,1\nCy,Bern,2\nDi,Graz,3", 1, 4],
  ["name,city\nAnn,Rome\n\nitem,size,qty\nTea,S,1\nJam,L,2\nNut,M,3", 1, 4],
  ["name,born\nAnn,2001-02-03\n\nitem,size,qty\nTea,S,1\nJam,L,2\nNut,M,3", 1, 4],
  ["name,city,\nAnn,Rome,\n,,\nname,city,zip\nBo,Oslo,1", 1, 4],
  ["item,qty\nTea,1\nJam,2\n\nname,city\nAnn,Rome", 1, 5],
  ["Email\na@x\nb@x\n\nitem,size,qty\nTea,S,1\nJam,L,2\nNut,M,3", 1, 5],
  ["Who,Money,\nname,net,gross\nAnn,1,2\nBo,3,4", 1, 2],
])("%j is refused, since its header is in doubt", (text, first, second) => {
  expect(() => csvTable(text)).toThrow(new RegExp(`header could be row ${first} \\(.*\\) or row ${second} \\(`));
});

test("every row is the header or a record, or is named as left out", () => {
  const cell = fc.constantFrom("", "", "name", "Ann", "5", "a@x", "2031-02-03", "kg", "Total");
  const lines = fc.array(fc.array(cell, { maxLength: 4 }), { minLength: 1, maxLength: 8 });
  const property = fc.property(lines, (cells) => {
    const { rows } = parseCsv(cells.join("\n"));
    try {
      const table = tableIn(rows);
      expect(table.rows.length + table.leftOut.length + 1).toBe(rows.length);
    } catch (error) {
      expect(error.message).toMatch(/^(its header could be row|row \d has \d values|it is empty)/);
    }
  });
  fc.assert(property, { seed: 19, numRuns: 1000 });
});

test.concurrent("a warning names the rows that were left out", async () => {
  const warnings = [];
  expect(await read(`Customers\n\n${CLEAN}Total,9.5,`, { warn: (text) => warnings.push(text) })).toEqual(PEOPLE);
  expect(warnings).toEqual([expect.stringContaining("row 1 (Customers); row 6 (Total, 9.5)")]);
});

test.concurrent.each([
  ["n;x\n1.200;a\n12,50;b\n-1.234.567,8;c", ["1200", "12.50", "-1234567.8"]],
  ["n;x\n1.200;a\n12.5;b", ["1.200", "12.5"]],
  ["n;x\n1,200;a\n0,125;b", ["1.200", "0.125"]],
  ['n,x\n"1,200",a\n+3.50,b\n"12,34,567",c', ["1200", "3.50", "1234567"]],
  ["n,x\n1.125,a\nnone,b\n1 200,c", ["1.125", "none", "1200"]],
  ["n;x\n1.200;12,50", '1.200 in the column "n" could be 1.200 or 1200'],
  ["n\tx\n1.200\t12,50", "could be 1.200 or 1200"],
  ["n;x\n1.200;a\n1,5;b\n2.5;c", "could be 1.200 or 1200"],
  ['n,x\n"1,200",a', "could be 1200 or 1.200"],
])("the numbers of %j are decided by their column, or refused", async (text, expected) => {
  const rows = read(text, { isNumberColumn: (header) => header === "n" });
  if (typeof expected === "string") await expect(rows).rejects.toThrow(expected);
  else expect((await rows).map(({ n }) => n)).toEqual(expected);
});

test.concurrent.each([
  ["a BOM", `\ufeff${CLEAN}`, {}],
  ["UTF-16", Buffer.from(`\ufeff${CLEAN}`, "utf16le"), {}],
  ["a declared Windows-1252", Buffer.from(CLEAN, "latin1"), { encoding: "windows-1252" }],
  ["JSON", JSON.stringify(PEOPLE), {}],
  ["JSON in a wrapper", JSON.stringify({ total: 2, items: PEOPLE }), {}],
  ["JSON Lines", PEOPLE.map((row) => JSON.stringify(row)).join("\r\n"), {}],
])("%s is read", async (_, content, options) => {
  expect(await read(content, options)).toEqual(PEOPLE);
});

const bomb = () => {
  const archive = Buffer.from(zipSync({ "xl/workbook.xml": new Uint8Array(100) }, { level: 0 }));
  archive.writeUInt32LE(2 ** 30, archive.indexOf("PK\x01\x02") + 24);
  return archive;
};

test.concurrent.each([
  [Buffer.from(CLEAN, "latin1"), "not UTF-8 text. Save it as UTF-8, or give files.read or files.rows its encoding"],
  ["name,city\nAnn,Rome\nLee, Bo,Oslo\nCy,Bern", "row 3 has 3 values, and the header in row 1 has 2"],
  ["amount\n1,5\n2,5\n3,5", "row 2 has 2 values"],
  ['a,b\n1,2\n3,"4\n5,6', "row 3 has a quote that is never closed"],
  ["<html><table><tr><td>a, b", "it is HTML or XML"],
  ['[{"a": 1},]', "it is damaged"],
  ['{"a": [{}], "b": [{}]}', "not one array of objects"],
  ["%PDF-1.7", "it is a PDF"],
  [new Uint8Array(100), "it is not CSV, XLSX or JSON"],
  ["", "it is empty"],
  [bomb(), "it unpacks to over 256 MiB"],
  [bomb().subarray(0, 40), "it is damaged"],
  [",".repeat(10_000_000), "it has over 10,000,000 cells"],
])("bad file %# is refused with its cause", async (content, cause) => {
  await expect(read(content)).rejects.toThrow(new RegExp(`^people cannot be read: .*${RegExp.escape(cause)}`));
});

test.concurrent("a long id in JSON is not rounded", async () => {
  expect(await read('[{"id": 9007199254740993, "n": 1.5}]')).toEqual([{ id: "9007199254740993", n: 1.5 }]);
});

test.concurrent("a workbook's cells are text that loses nothing, with dates as ISO 8601", async () => {
  const formatted = [
    [1067, "00000", "01067"],
    [5551234567, "(000) 000-0000", "(555) 123-4567"],
    [0.1 + 0.2, undefined, "0.3"],
    [1234.567, '"$"#,##0.00', "1234.567"],
    [7.5, "0.00", "7.50"],
    [0.125, "0%", "12.5%"],
    [45323, "dd/mm/yy", "2024-02-01"],
    [45323.75, "m/d/yy h:mm", "2024-02-01 18:00:00"],
    [0.5, "h:mm", "12:00:00"],
    [1.5, "[h]:mm", "36:00:00"],
    [true, undefined, "TRUE"],
    [0.125, "+0.0%;-0.0%", "+12.5%"],
    [-0.125, "+0.0%;-0.0%", "-12.5%"],
    [-0.5, "0.00%;[Red](0.00%)", "-50.00%"],
    [42, '"INV-"00000', "INV-00042"],
    [5, '"E-"000', "E-005"],
    [1e-7, undefined, "0.0000001"],
    [42, '0 "days"', "42 days"],
    [-1234.5, '#,##0.00 "EUR";(#,##0.00 "EUR")', "-1234.50"],
    [0, '_($* #,##0.00_);_($* (#,##0.00);_($* "-"??_)', "0"],
    [123456, "0.00E+00", "123456"],
    [45323.9999954, "yyyy-mm-dd hh:mm:ss", "2024-02-01 23:59:59"],
    [45323.9999954, "dd/mm/yy", "2024-02-01"],
    [0.9999954, "hh:mm:ss", "23:59:59"],
    [0.4237268, "hh:mm:ss", "10:10:10"],
  ];
  const cells = new Map(formatted.map(([value, numFmt], row) => [`${row + 1},0`, { value, style: { numFmt } }]));
  const rows = [["value"], ...formatted.map(([value]) => [value])];
  const values = (await read(await writeXlsx({ sheets: [{ name: "S", rows, cells }] }))).map(({ value }) => value);
  expect(values).toEqual(formatted.map(([, , text]) => text));
});

test.concurrent("a workbook's sheet is chosen by name, and never guessed past a cover", async () => {
  const rows = [["Staff"], [], ["team", "name"], ["Red", "Ann"], [null, "Bo"]];
  const merges = [{ startRow: 3, endRow: 4, startCol: 0, endCol: 0 }];
  const sums = { name: "Sums", rows: [["sum"], [null]], cells: new Map([["1,0", { formula: "1+1" }]]) };
  const book = await writeXlsx({
    sheets: [{ name: "Cover", rows: [["Hello"]] }, { name: "Staff", rows, merges }, sums],
  });
  expect(await read(book, { sheet: "staff" })).toEqual([
    { team: "Red", name: "Ann" },
    { team: "Red", name: "Bo" },
  ]);
  await expect(read(book)).rejects.toThrow('Give `sheet`, one of "Cover", "Staff", "Sums"');
  await expect(read(book, { sheet: "Stuff" })).rejects.toThrow('no sheet "Stuff"');
  await expect(read(book, { sheet: "Sums" })).rejects.toThrow("row 2 has a formula with no saved result");
});

test.concurrent("a sheet that is only a chart does not keep the others from being read", async () => {
  const entries = unzipSync(
    await writeXlsx({
      sheets: [
        { name: "Chart", rows: [] },
        { name: "Data", rows: [["n"], [1]] },
      ],
    }),
  );
  const links = "xl/_rels/workbook.xml.rels";
  entries[links] = Buffer.from(
    strFromU8(entries[links]).replace("relationships/worksheet", "relationships/chartsheet"),
  );
  expect(await read(zipSync(entries))).toEqual([{ n: "1" }]);
});

/** A workbook whose one sheet has this XML, as programs other than Excel write it. */
async function xlsxWith(sheetData, { calcPr = "", strings = "", header = "" } = {}) {
  const entries = unzipSync(await writeXlsx({ sheets: [{ name: "S", rows: [["text"]] }] }));
  const book = strFromU8(entries["xl/workbook.xml"]).replace(/<calcPr[^>]*>|(?=<\/workbook>)/, calcPr);
  return zipSync(
    {
      ...entries,
      "xl/workbook.xml": Buffer.from(book),
      "xl/sharedStrings.xml": Buffer.from(`<sst><si><t>n</t></si>${strings}</sst>`),
      "xl/worksheets/sheet1.xml": Buffer.from(
        `<x:worksheet xmlns:x="x"><x:sheetData><x:row><x:c t="s"><x:v>0</x:v></x:c>${header}</x:row>${sheetData}</x:sheetData></x:worksheet>`,
      ),
    },
    { level: 0 },
  );
}

test.concurrent("a formula's stored 0 is its result only if the workbook was calculated", async () => {
  const sum = "<row><c><f>1+1</f><v>0</v></c></row>";
  expect(await read(await xlsxWith(sum))).toEqual([{ n: "0" }]);
  await expect(read(await xlsxWith(sum, { calcPr: '<calcPr fullCalcOnLoad="1"/>' }))).rejects.toThrow(
    "row 2 has a formula with no saved result. Open it in a spreadsheet program and save it",
  );
});

test.concurrent("rich and inline text is read, and an empty cell in the last corner costs nothing", async () => {
  const strings = "<si><r><t>山</t></r><r><t>田</t></r><rPh><t>ヤマダ</t></rPh></si>";
  const rows = `<row><c t="s"><v>1</v></c></row><row><c t="inlineStr"><is><t>a_x000D_&#10;b</t></is></c></row>
    <row><c t="str"><f>""</f><v></v></c></row><row r="1048576"><c r="XFD1048576" s="0"/></row>`;
  expect(await read(await xlsxWith(rows, { strings }))).toEqual([{ n: "山田" }, { n: "a\nb" }]);
});

const odsCell = (attributes, shown) => `<table:table-cell ${attributes}><text:p>${shown}</text:p></table:table-cell>`;
const odsRow = (cells, repeats = 1) =>
  `<table:table-row table:number-rows-repeated="${repeats}">${cells}</table:table-row>`;
const odsOf = (rows) =>
  zipSync({
    mimetype: [Buffer.from("application/vnd.oasis.opendocument.spreadsheet"), { level: 0 }],
    "content.xml": Buffer.from(
      `<table:table><table:table-header-rows>${odsRow(odsCell("", "n"))}</table:table-header-rows>${rows}</table:table>`,
    ),
  });

test.concurrent("an ODS sheet reads as an XLSX does, with its grouped and repeated rows", async () => {
  const cells = [
    ['office:time-value="PT10H10M10S"', "10:10 AM", "10:10:10"],
    ['office:date-value="2024-02-01T23:59:59.6"', "01.02.24 23:59", "2024-02-01 23:59:59"],
    ['office:date-value="2024-02-01"', "01.02.24", "2024-02-01"],
    ['office:value="1234.5"', "1.234,50 €", "1234.50"],
    ['office:value="0.125"', "+12,5 %", "+12.5%"],
    ['office:value="42"', "INV-00042", "INV-00042"],
    ["", 'a<text:s text:c="2"/>b<office:annotation><text:p>note</text:p></office:annotation>', "a  b"],
  ];
  const rows = cells.map(([attributes, shown]) => odsRow(odsCell(attributes, shown))).join("");
  const group = `<table:table-row-group>${odsRow(odsCell("", "same"), 2)}</table:table-row-group>`;
  const values = (await read(odsOf(rows + group + odsRow("<table:table-cell/>", 1_048_000)))).map(({ n }) => n);
  expect(values).toEqual([...cells.map(([, , text]) => text), "same", "same"]);
});

test.concurrent("a small workbook that repeats itself past a limit is refused", async () => {
  const repeated = (text, columns) => odsOf(odsRow(odsCell(`table:number-columns-repeated="${columns}"`, text), 1e6));
  await expect(read(repeated("x".repeat(30_000), 1))).rejects.toThrow("over 200,000,000 characters");
  await expect(read(repeated("x", 1e9))).rejects.toThrow("over 10,000,000 cells");
});

test("a workbook is read in little more memory than its rows take", async () => {
  const row = (number) =>
    `<row>${`<c t="inlineStr"><is><t>Text ${number}</t></is></c><c><v>${number}.5</v></c>`.repeat(5)}</row>`;
  const header = `<c t="str"><v>h</v></c>`.repeat(9);
  const book = await xlsxWith(Array.from({ length: 100_000 }, (_, number) => row(number)).join(""), { header });
  const path = join(tempDir({ book }), "book");
  const script = `const { readRows } = await import("${import.meta.dir}/../../src/files/rows.ts");
    const rows = await readRows({ path: "${path}", name: "book" }, new AbortController().signal);
    console.log(JSON.stringify({ rows: rows.length, peakKiB: process.resourceUsage().maxRSS }))`;
  const { rows, peakKiB } = await Bun.$`${process.execPath} -e ${script}`.json();
  expect(rows).toBe(100_000);
  expect(peakKiB).toBeLessThan(600 * 1024);
});

test.concurrent("text that looks like an XLSX escape is saved as it is", async () => {
  const rows = [{ _x0042_: "_x0041_" }, { _x0042_: "_x0041_x0042_" }];
  expect(await read(await encodeTable("a.xlsx", tableOf(rows), signal))).toEqual(rows);
});

const RISKY = [
  { text: "=1+1", amount: "-3.50", zip: "01067", id: "12345678901234567890" },
  { text: "@SUM(A1)", amount: 7, zip: "75001", id: "+1 (555) 0100" },
];

test.concurrent("a saved CSV runs no formula, and keeps numbers and zeros", async () => {
  expect(strFromU8(await encodeTable("a.CSV", tableOf(RISKY), signal))).toBe(
    "text,amount,zip,id\n'=1+1,-3.50,01067,12345678901234567890\n'@SUM(A1),7,75001,'+1 (555) 0100\n",
  );
});

test.concurrent("a saved XLSX has numbers as numbers, and all else as text", async () => {
  const bytes = await encodeTable("a.xlsx", tableOf(RISKY), signal);
  const sheet = strFromU8(unzipSync(bytes)["xl/worksheets/sheet1.xml"]);
  const numbers = [...sheet.matchAll(/<c r="(\w+)"(?: s="\d+")?><v>(.*?)</g)].map(([, at, value]) => `${at} ${value}`);
  expect(numbers).toEqual(["B2 -3.5", "B3 7"]);
  expect(sheet).not.toContain("<f>");
  expect(await read(bytes)).toEqual([RISKY[0], { ...RISKY[1], amount: "7" }]);
});

test("what is saved as CSV is read back the same", () => {
  const unit = fc.constantFrom(..."aé1,;|\"'=-@ \t\n\r");
  const cell = fc.string({ unit, maxLength: 24, size: "max" }).map((text) => text.trim());
  const rows = fc.array(fc.tuple(fc.constant("x"), cell, cell), { maxLength: 6 });
  const property = fc.property(rows, (body) => {
    const text = new TextDecoder().decode(writeCsv([["a", "b", "c"], ...body]));
    expect(csvTable(text)).toEqual({ columns: ["a", "b", "c"], rows: body });
  });
  fc.assert(property, { seed: 19, numRuns: 300 });
});

test("column names become distinct, whatever they were", () => {
  const names = fc.array(fc.constantFrom("a", "a 2", "", "Column 1", "Column 2", "Column 2 2"), { maxLength: 8 });
  const property = fc.property(names, (given) => new Set(uniqueColumns(given)).size === given.length);
  fc.assert(property, { seed: 19, numRuns: 500 });
});

test("an XLS file is read, unless it shows numbers with leading zeros, which its parser drops", async () => {
  const file = Buffer.from(await Bun.file(`${import.meta.dir}/postcodes.xls`).bytes());
  await expect(read(file)).rejects.toThrow("leading zeros of its format 00000 would be lost. Save it as XLSX");
  file.write("0.000", file.indexOf("00000"));
  expect(await read(file)).toEqual([{ Name: "Ann", Zip: "1067", Day: "2023-03-15" }]);
});
