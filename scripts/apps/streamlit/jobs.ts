import { approvalJobs } from "../lib/approvals.ts";
import { type App, type Input, PASSWORD, sqlite, tenRows } from "../lib/job.ts";

const db = sqlite("app.db");

const FILL_EXPENSE = "open /, fill Title with {{title}}, fill Amount with {{amount}}";
const ADD_EXPENSE = `${FILL_EXPENSE}, click Save`;
const CHOOSE = "open /?page=edit, fill Expense with {{title}}";
const DUPLICATE = "UNIQUE constraint failed";
const MISSING = "There is no such expense";

const expenses = ({ title, amount }: Input) => db.count("expense where title = ? and amount = ?", title, amount);

export default {
  data: () => db.dump("expense", "receipt", "note"),
  reset: () => db.rows("update settings set delay = 0"),
  jobs: [
    {
      name: "export the expenses, which are drawn on a canvas",
      steps: "open /, wait for Export, save the whole table as rows.json",
      stored: () => false,
      refused: [{ says: /drawn on a canvas|has no table/ }],
    },
    {
      name: "log in",
      login: "none",
      steps: "open /?page=login, fill Password with {{password}}, click Log in",
      stored: () => db.count("login"),
      good: [{ password: PASSWORD }],
      refused: [{ password: "wrong", says: "Wrong password" }],
    },
    {
      name: "add an expense",
      steps: ADD_EXPENSE,
      stored: expenses,
      good: [
        { title: `Zoë's "taxi", 2×`, amount: "12.5" },
        { title: "Error coins", amount: "1000" },
      ],
      refused: [
        { title: "Seed 3", amount: "9", says: DUPLICATE },
        { title: "Over the maximum", amount: "1000.01", says: "1000" },
        { title: "", amount: "4", says: "CHECK constraint failed" },
      ],
    },
    {
      name: "add an expense with a category",
      steps: `${FILL_EXPENSE}, select {{category}} in Category, check Paid, click Save`,
      stored: ({ title, category }) => db.count("expense where title = ? and category = ? and paid", title, category),
      good: [{ title: "Train", amount: "30", category: "Travel" }],
      refused: [{ title: "Hotel", amount: "80", category: "Lodging" }],
    },
    {
      name: "add an expense with a tag",
      steps: `${FILL_EXPENSE}, select {{tag}} in Tags, click Save`,
      stored: ({ title, tag }) => db.count("expense where title = ? and tags = ?", title, tag),
      good: [{ title: "Peppers", amount: "3", tag: "red" }],
      refused: [{ title: "Limes", amount: "2", tag: "green" }],
    },
    {
      name: "add an expense with Enter",
      steps: "open /, fill Amount with {{amount}}, fill Title with {{title}}, press Enter",
      stored: expenses,
      good: [{ title: "領収書 7", amount: "7" }],
      refused: [{ title: "Seed 4", amount: "7", says: DUPLICATE }],
    },
    {
      name: "rename an expense",
      steps: `${CHOOSE}, fill New title with {{to}}, click Rename`,
      stored: ({ title, to }) => db.count("expense where title = ?", to) - db.count("expense where title = ?", title),
      good: [{ title: "Seed 10", to: "Seed 10 & more" }],
      refused: [
        { title: "Seed 11", to: "Seed 12", says: DUPLICATE },
        { title: "Seed 99", to: "Seed 100", says: MISSING },
      ],
    },
    {
      name: "delete an expense in a dialog",
      steps: `${CHOOSE}, click Delete, click "Yes, delete"`,
      stored: ({ title }) => db.count("expense where title = ?", title) === 0,
      good: [{ title: "Seed 20" }],
      refused: [{ title: "Seed 200", says: MISSING }],
    },
    {
      name: "press a button whose code may raise",
      steps: `${CHOOSE}, click Double the amount`,
      stored: ({ title }) => db.count("expense where title = ? and amount = 60", title),
      good: [{ title: "Seed 30" }],
      refused: [{ title: "Seed 300", says: "TypeError" }],
    },
    {
      name: "upload a receipt",
      files: { "taxi (1).txt": "12.50", "photo.bmp": "BM", "big.pdf": new Uint8Array(1_500_000) },
      steps: "open /?page=receipts, upload {{file}} to css=input[type=file], click Attach",
      stored: ({ file }) => db.count("receipt where name = ?", file),
      good: [{ file: "taxi (1).txt" }],
      refused: [{ file: "photo.bmp" }, { file: "big.pdf" }],
    },
    {
      name: "save a field with no button, beside a warning",
      steps: "open /?page=note, fill Note with {{text}}, press Enter",
      stored: ({ text }) => db.count("note where text = ?", text),
      good: [{ text: "Invalid receipts go to Ann" }],
    },
    {
      name: "search",
      steps: "open /?page=search, fill Search with {{text}}, press Enter, report the text",
      answered: ({ output }, { text }) =>
        output.includes(`Found ${db.count("expense where title like ?", `%${text}%`)} expenses`),
      good: [{ text: "Seed 7" }, { text: "zeppelin" }],
    },
    {
      name: "download the export",
      steps: "open /, download Export",
      answered: async ({ file }) =>
        (await (await file("expenses.csv")).text()).trim().split("\n").length === db.count("expense") + 1,
      good: [{}],
    },
    {
      name: "save with a back end that takes 2 s",
      meanwhile: () => db.rows("update settings set delay = 2"),
      steps: ADD_EXPENSE,
      stored: expenses,
      good: [{ title: "Slow", amount: "2" }],
      refused: [{ title: "Seed 5", amount: "2", says: DUPLICATE }],
    },
    {
      name: "save after the socket closed",
      before: FILL_EXPENSE,
      offline: true,
      steps: "click Save",
      stored: expenses,
      refused: [{ title: "Offline", amount: "1" }],
    },
    {
      name: "choose a day, and options whose name starts another's",
      steps: `${FILL_EXPENSE}, fill Day with 2031-02-03, select {{category}} in Category
        select red in Tags, select blue in Tags, click Save`,
      stored: ({ category }) =>
        db.count("expense where day = '2031-02-03' and category = ? and tags = 'red,blue'", category),
      good: [{ title: "Ferry", amount: "9", category: "Travel" }],
      refused: [{ title: "Tram", amount: "2", category: "Trav" }],
    },
    ...approvalJobs({ steps: ADD_EXPENSE, stored: expenses, asks: ["title", "amount"] }, (n) => ({
      title: `Held café ${n}`,
      amount: `${n * 13}.25`,
    })),
    {
      name: "add ten expenses in a batch",
      steps: ADD_EXPENSE,
      stored: expenses,
      rows: tenRows((n) => ({ title: `Row ${n} – café`, amount: `${n}.25` }), {
        6: { title: "Seed 6", says: DUPLICATE },
      }),
    },
  ],
} satisfies App;
