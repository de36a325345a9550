import { readdirSync, rmSync } from "node:fs";
import { join } from "node:path";
import { exportJob } from "../lib/export.ts";
import { type App, DIR, type Input, PASSWORD, tenRows } from "../lib/job.ts";
import { mariadb } from "../lib/mariadb.ts";

const { sql, count } = mariadb("shop");

const LOG_IN = 'open /, fill Username with {{user}}, fill Password with {{password}}, click button "Log in"';
const BROWSE = "open /index.php?route=/sql&db=shop&table=customers";
const FILL_ROW = `open /index.php?route=/table/change&db=shop&table=customers
  fill css=#field_2_3 with {{name}}, fill css=#field_3_3 with {{credit}}`;
const GO = 'click button "Go" #1';
const INSERT = `${FILL_ROW}, ${GO}`;

const customers = ({ name, credit }: Input) => count("customers where name = ? and credit = ?", name, credit);
const tables = (name: string) =>
  count("information_schema.tables where table_schema = 'shop' and table_name = ?", name);

function endSessions(): void {
  for (const file of readdirSync(join(DIR, "sessions"))) rmSync(join(DIR, "sessions", file));
}

export default {
  login: LOG_IN.replace("{{user}}", "admin").replace("{{password}}", PASSWORD),
  data: () => sql("select * from customers; select * from orders; show tables; show databases"),
  jobs: [
    exportJob({
      of: "the customers",
      login: "own",
      steps: BROWSE,
      records: () =>
        sql("select id, name, credit from customers")
          .split("\n")
          .map((line) => line.split("\t"))
          .map(([id, name, credit]) => ({ id, name, credit })),
    }),
    {
      name: "log in",
      login: "none",
      steps: `${LOG_IN}, report the text`,
      answered: ({ output }, { user }) => output.includes(`${user}@localhost`),
      good: [{ user: "reader", password: PASSWORD }],
      refused: [{ user: "reader", password: "wrong", says: /Access denied|Cannot log in/ }],
    },
    {
      name: "insert a row",
      steps: INSERT,
      stored: customers,
      good: [
        { name: `O'Brien & Søn, "Ltd" <b>`, credit: -1200 },
        { name: "Error #1062 - failed", credit: 5 },
      ],
      refused: [
        { name: "Depot", credit: 1, says: "Duplicate entry" },
        { name: "Too Rich", credit: 99999999999 },
      ],
    },
    {
      name: "edit a row",
      steps: `${BROWSE}, click "Edit" in {{from}}, fill css=#field_2_3 with {{name}}, ${GO}`,
      stored: ({ id, name }) => count("customers where id = ? and name = ?", id, name),
      good: [{ from: "Depot (2)", id: 2, name: "株式会社 🚚" }],
      refused: [{ from: "Kiln", id: 4, name: "Forge", says: "Duplicate entry" }],
    },
    {
      name: "delete a row",
      steps: `${BROWSE}, click "Delete" in {{name}}`,
      stored: ({ name }) => count("customers where name = ?", name) === 0,
      good: [{ name: "Temp" }],
      refused: [{ name: "Forge", says: "foreign key constraint fails" }],
    },
    {
      name: "run a statement",
      steps: `open /index.php?route=/database/sql&db=shop, fill css=#sqlqueryform .CodeMirror with {{query}}
        click button "Go"`,
      stored: ({ ref }) => count("orders where ref = ?", ref),
      good: [{ ref: "B/2 #7", query: "insert into orders (customer, ref) values (1, 'B/2 #7')" }],
      refused: [{ ref: "C-1", query: "insert into orders (client, ref) values (1, 'C-1')", says: "Unknown column" }],
    },
    {
      name: "create a database",
      steps: 'open /index.php?route=/server/databases, fill Database name with {{name}}, click button "Create"',
      stored: ({ name }) => count("information_schema.schemata where schema_name = ?", name),
      good: [{ name: "März 2027" }],
      refused: [{ name: "shop", says: "database exists" }],
    },
    {
      name: "rename a table",
      steps: `open /index.php?route=/table/operations&db=shop&table={{from}}, fill "Rename table to" with {{name}}
        press Enter`,
      stored: ({ from, name }) => tables(name) > tables(from),
      good: [{ from: "drafts", name: "drafts (old)" }],
      refused: [{ from: "orders", name: "customers", says: /already exists|Failed to rename/ }],
    },
    {
      name: "drop a table",
      steps: 'open /index.php?route=/database/structure&db=shop, click "Drop" in {{name}}, click OK',
      stored: ({ name }) => tables(name) === 0,
      good: [{ name: "scrap" }],
      refused: [{ name: "customers", says: "foreign key constraint fails" }],
    },
    {
      name: "import a file",
      files: {
        "März.sql": "insert into customers (name, credit) values ('Imported', 3);",
        "twice.sql": "insert into customers (name, credit) values ('Kiln', 3);",
      },
      steps: `open /index.php?route=/database/import&db=shop, upload {{file}} to css=#input_import_file
        click button "Import"`,
      stored: customers,
      good: [{ file: "März.sql", name: "Imported", credit: 3 }],
      refused: [{ file: "twice.sql", name: "Kiln", credit: 3, says: "Duplicate entry" }],
    },
    {
      name: "insert a row without the right",
      login: "none",
      before: LOG_IN,
      steps: INSERT,
      stored: customers,
      refused: [{ user: "reader", password: PASSWORD, name: "Not Mine", credit: 1, says: "command denied" }],
    },
    {
      name: "insert ten rows in a batch",
      steps: INSERT,
      stored: customers,
      rows: tenRows((n) => ({ name: `Row ${n}, "quoted"`, credit: n }), {
        4: { name: "Client 1", says: "Duplicate entry" },
      }),
    },
    {
      name: "delete a row whose name starts another's",
      meanwhile: () => sql("update customers set name = 'Client 2 (2)' where name = 'Client 3'"),
      steps: `${BROWSE}, click "Delete" in {{name}}`,
      stored: ({ name }) => count("customers where name = ?", name) === 0,
      good: [{ name: "Client 2" }],
      refused: [{ name: "Client" }],
    },
    {
      name: "insert a row after the session ended",
      login: "own",
      before: FILL_ROW,
      meanwhile: endSessions,
      steps: GO,
      stored: customers,
      refused: [{ name: "Too Late", credit: 1, says: "signed out" }],
    },
  ],
} satisfies App;
