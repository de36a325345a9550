import { BinaryReader } from "@bufbuild/protobuf/wire";
import { exportJob } from "../lib/export.ts";
import { type App, DIR, type Input, PASSWORD, sqlite, tenRows } from "../lib/job.ts";

const logins = sqlite("server-files/account.sqlite");

/** Every change that has reached the server, each a protobuf of table, row, column and value. */
function changes(): { table: string; row: string; column: string; value: string }[] {
  const [file = ""] = new Bun.Glob("user-files/group-*.sqlite").scanSync(DIR);
  if (!file) return [];
  return sqlite(file)
    .rows("select content from messages_binary")
    .map(({ content }) => {
      const fields: string[] = [];
      for (const reader = new BinaryReader(content); reader.pos < reader.len; )
        fields[reader.tag()[0]] = reader.string();
      const [, table = "", row = "", column = "", value = ""] = fields;
      // A value starts with its type, as in `S:text` and `N:12`.
      return { table, row, column, value: value.slice(2) };
    });
}

/** How many rows of the table have been given all of these values. */
function count(table: string, values: Input): number {
  const rows = Map.groupBy(
    changes().filter((change) => change.table === table),
    ({ row }) => row,
  );
  const has = (row: Input[], [column, value]: [string, unknown]) =>
    row.some((change) => change.column === column && change.value === String(value));
  return [...rows.values()].filter((row) => Object.entries(values).every((entry) => has(row, entry))).length;
}

const ACCOUNTS = ["Checking", "Savings", "Old card", "Wallet"];
const START = "open /budget, wait for Groceries";
const account = (name: string) =>
  `${START}, click css=a[href^="/accounts/"] #${ACCOUNTS.indexOf(name) + 2}, wait for Add New`;
const NEW_ROW = "css=[data-testid=new-transaction] input";
const FILL_TRANSACTION = `${account("Checking")}, click Add New, press Tab, press Tab, fill ${NEW_ROW} with {{note}}
  press Tab, press Tab, fill ${NEW_ROW} with {{amount}}`;
const ADD_TRANSACTION = `${FILL_TRANSACTION}, click button "Add"`;

const transactions = ({ note, amount }: Input) =>
  count("transactions", { notes: note, amount: Math.round(amount * -100) });
const accounts = ({ name }: Input) => count("accounts", { name });

export default {
  login: `open /, wait for Sign in, fill Password with ${PASSWORD}, click Sign in, wait for Available for download, click Home
    wait for Take the tour, click button "Close"`,
  data: changes,
  jobs: [
    exportJob({
      of: "the transactions, which are a grid of plain boxes",
      steps: `${account("Checking")}, wait for Receipt 5`,
      records: () => {
        const [budget = ""] = new Bun.Glob("client/*/db.sqlite").scanSync(DIR);
        return sqlite(
          budget,
        ).rows(`select notes as Notes, iif(amount < 0, format('%,.2f', amount / -100.0), '') as Payment,
          iif(amount > 0, format('%,.2f', amount / 100.0), '') as Deposit from transactions where not tombstone`);
      },
    }),
    {
      name: "log in",
      login: "none",
      steps: "open /, wait for Sign in, fill Password with {{password}}, click Sign in",
      meanwhile: () => logins.rows("delete from sessions"),
      stored: () => logins.count("sessions"),
      good: [{ password: PASSWORD }],
      refused: [{ password: "wrong", says: /invalid.password/i }],
    },
    {
      name: "add a transaction",
      steps: ADD_TRANSACTION,
      stored: transactions,
      good: [
        { note: `Zoë's "café", 2×`, amount: "12.50" },
        { note: "Bank error, failed transfer", amount: "1200" },
      ],
    },
    {
      name: "add a transaction with Enter",
      steps: `${FILL_TRANSACTION}, press Enter`,
      stored: transactions,
      good: [{ note: "領収書", amount: "0.99" }],
    },
    {
      name: "edit a transaction",
      steps: `${account("Checking")}, click {{from}}, fill css=[data-testid=notes] input with {{note}}, press Enter`,
      stored: ({ note }) => count("transactions", { notes: note }),
      good: [{ from: "Receipt 2", note: "Receipt 2 & tip" }],
      refused: [{ from: "Receipt 9", note: "No such receipt" }],
    },
    {
      name: "delete a transaction",
      steps: `${account("Checking")}, fill Search with {{note}}, wait for Filtered balance, click css=[data-testid=select] #1
        click 1 transaction, press d, click button "Delete"`,
      stored: () => count("transactions", { tombstone: 1 }),
      good: [{ note: "Receipt 3" }],
    },
    {
      name: "import a file",
      files: { "march.qif": "!Type:Bank\nD12/20/2026\nT-45.67\nPBäcker\n^\n", "broken.ofx": "This is no statement" },
      steps: `${account("Wallet")}, upload {{file}} to Import, click Import 1 transactions`,
      stored: () => count("transactions", { amount: -4567 }),
      good: [{ file: "march.qif" }],
      refused: [{ file: "broken.ofx" }],
    },
    {
      name: "add an account",
      steps: `${START}, click Add account, click Create a local account, fill Name with {{name}}
        fill Balance with {{balance}}, click Create`,
      stored: accounts,
      good: [{ name: "Sparbuch – Zoë", balance: "250.75" }],
      refused: [
        { name: "Savings", balance: "1", says: "already exists" },
        { name: "No balance", balance: "lots", says: "Balance must be a number" },
      ],
    },
    {
      name: "rename an account",
      steps: `${account("Savings")}, click Edit account name, press Control+A, type {{name}}, press Enter`,
      stored: accounts,
      good: [{ name: "Rainy day" }],
      refused: [{ name: "Checking" }],
    },
    {
      name: "close an account",
      steps: `${account("Old card")}, click Account menu, click Close account, click button "Close Account"`,
      stored: () => count("accounts", { tombstone: 1 }),
      good: [{}],
    },
    {
      name: "add a category",
      steps: `${START}, hover Living, click button "Add category" in "Living", type {{name}}, press Enter`,
      stored: ({ name }) => count("categories", { name }),
      good: [{ name: "Bücher & Musik" }],
      refused: [{ name: "Rent", says: "already exists" }],
    },
    {
      name: "add a tag",
      steps: `open /tags, wait for Add New, click Add New, fill New tag with {{name}}, click button "Add"`,
      stored: ({ name }) => count("tags", { tag: name }),
      good: [{ name: "été2027" }],
      refused: [{ name: "" }],
    },
    {
      name: "search",
      steps: `${account("Checking")}, fill Search with {{text}}, report the text`,
      answered: ({ output }, { finds }) => Bun.deepEquals(output.match(/Receipt \d/g), finds),
      good: [
        { text: "Shop 4", finds: ["Receipt 4"] },
        { text: "zeppelin", finds: null },
      ],
    },
    {
      name: "save to a slow server",
      before: FILL_TRANSACTION,
      slow: 3500,
      steps: `click button "Add"`,
      stored: transactions,
      good: [{ note: "Slow", amount: "3.50" }],
    },
    {
      name: "save while the server is down",
      before: FILL_TRANSACTION,
      offline: true,
      steps: `click button "Add"`,
      stored: transactions,
      refused: [{ note: "Offline", amount: "4" }],
    },
    {
      name: "add ten transactions in a batch",
      steps: ADD_TRANSACTION,
      stored: transactions,
      rows: tenRows((n) => ({ note: `Row ${n}, März`, amount: `${n}.25` })),
    },
    {
      name: "rename an account whose name starts another's",
      steps: `${START}, click {{from}}, click Edit account name, press Control+A, type Purse, press Enter
        report the text`,
      stored: () => accounts({ name: "Purse" }),
      answered: ({ output }) => output.includes("Wallet (2)"),
      good: [{ from: "Wallet" }],
      refused: [{ from: "Safe" }],
    },
    {
      name: "save after the session ended",
      login: "own",
      before: FILL_TRANSACTION,
      meanwhile: () => logins.rows("delete from sessions"),
      steps: `click button "Add"`,
      stored: transactions,
      refused: [{ note: "Too late", amount: "5" }],
    },
  ],
} satisfies App;
