import { afterAll, expect, test } from "bun:test";
import { writeXlsx } from "hucre";
import { newContext } from "../host/support.ts";
import { finish, startProvider } from "../runners/provider.ts";
import { runErrand, startErrand, tempDir } from "../support/errand.ts";
import { startSite } from "../support/site.ts";
import { callTool } from "../support/tools.ts";
import { docxOf, paragraph, pdfOf } from "./samples.ts";

const CSV = "name;city\r\nZoë;Köln\r\n";
const XLSX = await writeXlsx({
  sheets: [
    {
      name: "People",
      rows: [
        ["name", "city"],
        ["Ann", "Málaga"],
      ],
    },
  ],
});
const SHIFT_JIS = Buffer.from("96bc914f0a8e5293630a", "hex");
const SECRET = 'hun"ter_*22';

const download = (content) => () => new Response(content, { headers: { "content-disposition": "attachment" } });
const site = startSite({
  "/": `<a href="/export">CSV</a> <a href="/book.csv">Excel</a>`,
  "/export": download(CSV),
  "/book.csv": download(XLSX),
});
const provider = await startProvider();
const errand = await startErrand(
  { ...provider.settings("compatible"), SECRETS_FILE: "secrets.toml" },
  { files: { "secrets.toml": `[pw]\nvalue = '${SECRET}'\ndomains = ["localhost"]` } },
);
afterAll(() => Promise.all([errand.stop(), provider.stop(), site.stop()]));

const part = (filename, content, mediaType = "application/octet-stream") => ({
  filename,
  mediaType,
  raw: Buffer.from(content).toBase64(),
});

/** Calls a tool with one file sent along. */
async function callWith(tool, args, ...files) {
  const [{ text, data }] = await callTool(errand, tool, args, {
    messageId: crypto.randomUUID(),
    parts: [{ data: { tool, args } }, ...files],
  });
  return text ?? data.error ?? data;
}
const read = (content, mediaType, args = {}) =>
  callWith("files.read", { path: "f", ...args }, part("f", content, mediaType));

test.concurrent("a downloaded CSV or XLSX is read by what it is, whatever its name", async () => {
  const call = newContext(errand);
  await call("browser.open", { url: site.url });
  const saved = async (target) => (await call("browser.click", { target })).files[0].filename;
  expect(await call.text("browser.read", { file: await saved("CSV") })).toContain("Zoë;Köln");
  const book = await saved("Excel");
  expect(await call.text("browser.read", { file: book })).toEndWith('## Sheet "People"\n\nname,city\nAnn,Málaga');
  expect(await call.text("files.list")).toContain(book);
});

test.concurrent("text in another encoding is read as declared, or refused with the cause", async () => {
  const windows = Buffer.from(CSV, "latin1");
  expect(await read(SHIFT_JIS, "text/csv; charset=Shift_JIS")).toBe("名前\n山田\n");
  expect(await callWith("files.rows", { path: "f" }, part("f", SHIFT_JIS, "text/csv;charset=shift_jis"))).toEqual([
    { 名前: "山田" },
  ]);
  expect(await read(windows, "text/csv")).toMatch(/f cannot be read: it is not UTF-8 text.*windows-1252/);
  expect(await read(windows, "text/csv", { encoding: "windows-1252" })).toBe(CSV);
  expect(await read(windows, "text/csv", { encoding: "klingon" })).toContain('"klingon" is not a known encoding');
  expect(await read(new Uint8Array(64))).toContain("it is not text, PDF, DOCX or XLSX");
});

test.concurrent("a request from a file in Windows-1252 is refused, and one with a BOM is read", async () => {
  const post = (body) =>
    errand.fetch("/tasks", { method: "POST", body, headers: { "content-type": "application/json" } });
  const refused = await post(Buffer.from('{"task": "Köln"}', "latin1"));
  expect([refused.status, await refused.text()]).toEqual([400, expect.stringContaining("it is not UTF-8")]);
  expect((await post('\ufeff{"tool": "files.list"}')).ok).toBe(true);
});

test.concurrent("a PDF gives Japanese without its font, its form's values, and names its scanned pages", async () => {
  const scan = "q 600 0 0 800 0 0 cm /Scan Do Q";
  const fields = [
    "/FT /Tx /T (name) /TU (Full name) /V (Ann Lee)",
    "/FT /Btn /T (agree) /V /Yes /AS /Yes",
    "/FT /Tx /T (empty)",
  ];
  const text = await read(
    pdfOf(
      { content: "BT /Japanese 12 Tf 50 700 Td <8acb6c4266f8> Tj ET", fields },
      { content: scan },
      { content: `${scan} BT /Latin 9 Tf 50 20 Td (Received) Tj ET` },
    ),
  );
  expect(text).toContain("## PDF page 1\n\n請求書\n\nForm fields:\n- Full name: Ann Lee\n- agree: Yes\n\n");
  expect(text).toContain("Page 2 has no text: it is only a picture");
  expect(text).toContain("Received\n\n(The rest of page 3 is a picture");
});

const drawn = (columns) =>
  columns
    .flatMap((texts, column) =>
      texts.map((text, row) => `BT /Latin 10 Tf ${50 + column * 250} ${700 - row * 14} Td (${text}) Tj ET`),
    )
    .join("\n");

test.concurrent("a PDF table that was drawn column by column is read row by row, also on a turned page", async () => {
  const content = drawn([
    ["Item", "Green tea", "Jam"],
    ["Net", "", "4.00"],
    ["Gross", "2.50", "4.80"],
  ]);
  for (const turn of ["0.5 0 0 0.5 0 0 cm", "0 0.7 -0.7 0 590 0 cm"]) {
    const lines = (await read(pdfOf({ content: `${turn} ${content}` }))).split("\n");
    expect(lines.map((line) => line.split(/ {2,}/))).toEqual([
      ["Item", "Net", "Gross"],
      ["Green tea", "2.50"],
      ["Jam", "4.00", "4.80"],
    ]);
    expect(lines[1].indexOf("2.50")).toBe(lines[0].indexOf("Gross"));
  }
});

test.concurrent("the columns of an article in a PDF are read one after the other", async () => {
  const columns = ["left", "right"].map((side) =>
    [1, 2, 3, 4, 5].map((line) => `and so goes line ${line} of the ${side} column`),
  );
  expect(await read(pdfOf({ content: drawn(columns) }))).toBe(columns.flat().join("\n"));
});

test.concurrent("a DOCX gives its text and tables, within a limit on its unpacked size", async () => {
  const row = (...cells) => `<w:tr>${cells.map((cell) => `<w:tc>${paragraph(cell)}</w:tc>`).join("")}</w:tr>`;
  const text = await read(docxOf(`${paragraph("Dear Zoë")}<w:tbl>${row("Item", "Sum")}${row("Tea", "2")}</w:tbl>`));
  expect(text).toBe("Dear Zoë\n\n| Item | Sum |\n| --- | --- |\n| Tea | 2 |");
  expect(await read(docxOf(" ".repeat(33 * 2 ** 20)))).toContain("it unpacks to over 32 MiB");
});

test.concurrent("a secret is masked in what is read and in what is saved", async () => {
  const book = await writeXlsx({ sheets: [{ name: "S", rows: [[SECRET]] }] });
  for (const content of [book, docxOf(paragraph(SECRET))]) expect(await read(content)).toContain("{{secret:pw}}");
  const { files } = await newContext(errand)("files.save", { name: "a.csv", rows: [{ pw: SECRET }] });
  expect(files[0].bytes.toString()).toBe("pw\n{{secret:pw}}\n");
});

test.concurrent("files.save gives the caller text or rows, and refuses what would be a broken file", async () => {
  const call = newContext(errand);
  const saved = async (args) => (await call("files.save", args)).files[0].bytes.toString();
  expect(await saved({ name: "note.txt", text: "Grüße" })).toBe("Grüße");
  expect(
    JSON.parse(
      await saved({
        name: "a.json",
        rows: [
          ["n", "zip"],
          [1, "01067"],
        ],
      }),
    ),
  ).toEqual([{ n: 1, zip: "01067" }]);
  expect(await saved({ name: "a.csv", rows: [{ a: 1 }, { b: { c: "é" } }] })).toBe('\ufeffa,b\n1,\n,"{""c"":""é""}"\n');
  await expect(saved({ name: "a.txt", rows: [] })).rejects.toThrow(".csv, .json or .xlsx");
  await expect(saved({ name: "a.xlsx", text: "a,b" })).rejects.toThrow("damaged file");
  await expect(saved({ name: "a.csv", rows: [1] })).rejects.toThrow("must all be objects");
  await expect(saved({ name: "a.csv" })).rejects.toThrow("either text or rows");
});

test.concurrent("a second save replaces the first, and never a file that was sent", async () => {
  const args = { name: "a.txt", text: "first" };
  const contextId = crypto.randomUUID();
  const send = (tool, args, ...files) =>
    callTool(errand, tool, args, {
      contextId,
      messageId: crypto.randomUUID(),
      parts: [{ data: { tool, args } }, ...files],
    });
  await send("files.save", args, part("a.txt", "sent"));
  await send("files.save", { ...args, text: "the second" });
  expect((await send("files.list", {}))[0].text).toBe("2 in the workspace\na-2.txt (10 bytes)\na.txt (4 bytes)");
});

test.concurrent("the model sees each file that was sent, whatever its declared type", async () => {
  provider.script(finish("ok"));
  const parts = [
    { text: "Sum these up" },
    part("a.csv", CSV, "application/vnd.ms-excel"),
    part("b", XLSX),
    part("old.csv", Buffer.from("Besançon", "latin1"), "text/csv"),
    part("long.txt", "word ".repeat(50_000)),
  ];
  await errand.post("/message:send", { message: { messageId: "sent", role: "ROLE_USER", parts } });
  const { text } = provider.requests[0];
  expect(text).toMatch(/Zoë;Köln.*Ann,Málaga.*old\.csv cannot be read: it is not UTF-8.*word word.*It has more/s);
  expect(text).not.toContain("\ufffd");
});

test.concurrent.each([
  ["HEADLESS_SCRIPT", 'export default () =>\n "Köln";', /main\.ts:2 does not load: it is not UTF-8/],
  [
    "HEADLESS_SCRIPT",
    'import city from "./city.ts"; export default () => city;',
    /city\.ts:1 does not load: it is not UTF-8/,
  ],
  ["TOOLS", 'export const tools = []; export const city = "Köln";', /main\.ts:1 does not load: it is not UTF-8/],
  ["HEADLESS_SCRIPT", '// Köln\nexport default () => "It runs";', /It runs/],
])("%s saved as Windows-1252 gives no replacement character: %j", async (setting, code, expected) => {
  const cwd = tempDir({
    "main.ts": Buffer.from(code, "latin1"),
    "city.ts": Buffer.from('export default "Köln"', "latin1"),
  });
  const { stdout, stderr } = await runErrand(["run", "go"], { cwd, settings: { [setting]: "main.ts" } });
  expect(stdout + stderr).toMatch(expected);
});
