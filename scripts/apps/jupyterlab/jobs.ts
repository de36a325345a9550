import { existsSync, readdirSync, readFileSync, utimesSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { exportJob } from "../lib/export.ts";
import { type App, DIR, type Input, PASSWORD } from "../lib/job.ts";

const path = (file: string) => join(DIR, "files", file);
const read = (file: string) => (existsSync(path(file)) ? readFileSync(path(file), "utf8") : undefined);
const hasText = ({ file, text }: Input) => read(file) === text;

const LOG_IN = 'open /lab, fill Password or token with {{password}}, click button "Log in"';
const FILES = 'open /lab?reset, wait for "sums.ipynb"';
const EDIT = 'open /lab/tree/{{file}}?reset, wait for "Ln 1, Col 1", fill css=.cm-content with {{text}}';
const NOTEBOOK = 'open /lab/tree/sums.ipynb?reset, wait for "Python 3 (ipykernel) | Idle"';

export default {
  login: LOG_IN.replace("{{password}}", PASSWORD),
  data: () =>
    readdirSync(path("."), { withFileTypes: true })
      .filter(({ name }) => !name.startsWith("."))
      .map((entry) => [entry.name, entry.isFile() && read(entry.name)]),
  jobs: [
    exportJob({
      of: "a folder's files",
      steps: 'open /lab/tree/reports?reset, wait for "report-1.txt"',
      records: () => readdirSync(path("reports")).map((name) => ({ name })),
      pattern: /(^|\|)(?<name>report-\d+\.txt)\|/,
    }),
    {
      name: "log in",
      login: "none",
      steps: `${LOG_IN}, report the title`,
      answered: ({ output }) => output.includes("JupyterLab"),
      good: [{ password: PASSWORD }],
      refused: [{ password: "wrong", says: "Invalid credentials" }],
    },
    {
      name: "edit a file",
      steps: `${EDIT}, press Control+s`,
      stored: hasText,
      good: [{ file: "notes.txt", text: `Error: O'Brien & Søn, "Ltd" <b> 🚚` }],
    },
    {
      name: "save a file that changed meanwhile",
      before: EDIT,
      meanwhile({ file }) {
        writeFileSync(path(file), "Their text");
        utimesSync(path(file), new Date(), new Date(Date.now() + 5000));
      },
      steps: "press Control+s",
      stored: hasText,
      refused: [{ file: "draft.txt", text: "My text", says: /File Changed|has changed on disk/ }],
    },
    {
      name: "rename a file",
      steps: `${FILES}, click {{from}}, press F2, press Control+a, type {{file}}, press Enter`,
      stored: ({ from, file }) => read(from) === undefined && read(file) !== undefined,
      good: [{ from: "plan.txt", file: "Plan – März #2.txt" }],
      refused: [
        { from: "Depot.txt", file: "Depot (2).txt", says: /already exists|Overwrite/ },
        { from: "Depot.txt", file: "a:b.txt", says: "not a valid name" },
      ],
    },
    {
      name: "delete a file",
      steps: `${FILES}, click {{file}}, press Delete, click button "Move to Trash"`,
      stored: ({ file }) => read(file) === undefined,
      good: [{ file: "scrap.txt" }],
      refused: [{ file: "Depot" }],
    },
    {
      name: "make a folder",
      steps: `${FILES}, click New Folder, type {{name}}, press Enter`,
      stored: ({ name }) => existsSync(path(name)),
      good: [{ name: "株式会社 2027" }],
      refused: [{ name: "in:out", says: "not a valid name" }],
    },
    {
      name: "upload a file",
      files: { "März 2027.csv": "a,b", "Depot.txt": "a,b" },
      steps: `${FILES}, upload {{file}} to Upload Files`,
      stored: ({ file }) => read(file) === "a,b",
      good: [{ file: "März 2027.csv" }],
      refused: [{ file: "Depot.txt", says: "already exists" }],
    },
    {
      name: "save a file under another name",
      steps: `${EDIT}, press Control+Shift+s, fill css=.jp-Dialog input with {{to}}, click button "Save"`,
      stored: ({ to, text }) => read(to) === text,
      good: [{ file: "Depot.txt", to: "reports/copy (1).txt", text: "A copy" }],
      refused: [{ file: "Depot.txt", to: "missing/copy.txt", text: "A copy", says: /No such file|Save Error/ }],
    },
    {
      name: "run a cell",
      steps: `${NOTEBOOK}, fill css=.cm-content with {{code}}, press Control+Enter`,
      stored: ({ file }) => read(file) === "42",
      good: [
        { file: "total.txt", code: "import pathlib; pathlib.Path('total.txt').write_text(str(6 * 7))" },
        { file: "late.txt", code: "import pathlib, time; time.sleep(3); pathlib.Path('late.txt').write_text('42')" },
      ],
      refused: [{ file: "no/total.txt", code: "open('no/total.txt', 'w').write('42')", says: "No such file" }],
    },
    {
      name: "delete a file whose name starts another's",
      meanwhile({ existing }) {
        for (const file of existing) writeFileSync(path(file), "Text");
      },
      steps: `${FILES}, click {{file}}, press Delete, click button "Move to Trash"`,
      stored: ({ file }) => read(file) === undefined,
      good: [{ file: "log", existing: ["log", "log (2)"] }],
      refused: [{ file: "list", existing: ["list (2)"] }],
    },
    {
      name: "save a notebook on a slow server",
      before: NOTEBOOK,
      slow: 2000,
      steps: 'fill css=.cm-content with {{code}}, click "Save and create checkpoint"',
      stored: ({ code }) => read("sums.ipynb")?.includes(code) ?? false,
      good: [{ code: "total = sum([1, 2, 3])" }],
    },
  ],
} satisfies App;
