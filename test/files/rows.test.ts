import { expect, test } from "bun:test";
import { join } from "node:path";
import * as fc from "fast-check";
import { strFromU8, unzipSync, zipSync } from "fflate";
import { writeXlsx } from "hucre";
import { encodeTable, readRows } from "../../src/files/rows.ts";
import { parseCsv, writeCsv } from "../../src/files/spreadsheet/csv.ts";
import { tableIn } from "../../src/files/spreadsheet/sheet.ts";
import { tableOf, uniqueColumns } from "../../src/files/table.ts";
import { tempDir } from "../support/errand.ts";

const { signal } = new AbortController();
const read = (content, options = {}) =>
  readRows({ path: join(tempDir({ file: content }), "file"), name: "people", ...options }, signal);
const csvTable = (text) => tableIn(parseCsv(text));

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
])("%j keeps its header and every row", (text, columns, count) => {
  const table = csvTable(text);
  expect([table.columns, table.rows.length]).toEqual([columns, count]);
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
  const cell = fc.string({ unit, maxLength: 6 }).map((text) => text.trim());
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
