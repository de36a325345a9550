import { approvalJobs } from "../lib/approvals.ts";
import { exportJob } from "../lib/export.ts";
import { type App, type Input, PASSWORD, sqlite, tenRows } from "../lib/job.ts";

const db = sqlite("db.sqlite3");

const LOG_IN = "open /admin/, fill Username with {{user}}, fill Password with {{password}}, click Log in";
const FILL_CUSTOMER = "open /admin/shop/customer/add/, fill Name with {{name}}, fill Email with {{email}}";
const ADD_CUSTOMER = `${FILL_CUSTOMER}, click Save`;
const FIND_CUSTOMER = "open /admin/shop/customer/?q={{name}}";
const TAKEN = "Customer with this Name already exists";

const customers = ({ name, email }: Input) => db.count("shop_customer where name = ? and email = ?", name, email);
const isDeleted = ({ name }: Input) => db.count("shop_customer where name = ?", name) === 0;

export default {
  login: `open /admin/, fill Username with admin, fill Password with ${PASSWORD}, click Log in`,
  data: () => db.dump("shop_customer", "shop_order", "shop_order_tags", "shop_invoice", "shop_tag"),
  jobs: [
    exportJob({
      of: "the customers",
      steps: "open /admin/shop/customer/",
      records: () =>
        db.rows("select name as Name, email as Email, iif(active, 'True', 'False') as Active from shop_customer"),
    }),
    {
      name: "log in",
      login: "none",
      steps: LOG_IN,
      stored: () => db.count("django_session"),
      good: [{ user: "bob", password: PASSWORD }],
      refused: [{ user: "bob", password: "wrong", says: "Please enter the correct username and password" }],
    },
    {
      name: "add a customer",
      steps: ADD_CUSTOMER,
      stored: customers,
      good: [
        { name: `O'Brien & Søn, "Ltd" <b>`, email: "o+b@example.test" },
        { name: "Error: Failed & Invalid", email: "error@example.test" },
      ],
      refused: [
        { name: "Acme", email: "acme@example.test", says: TAKEN },
        { name: "No Domain", email: "ann@example", says: "Enter a valid email address" },
        { name: "", email: "blank@example.test", says: "This field is required" },
      ],
    },
    {
      name: "add a customer and continue editing",
      steps: `${FILL_CUSTOMER}, select {{tier}} in Tier, uncheck Active, click "Save and continue editing"`,
      stored: ({ name }) => db.count("shop_customer where name = ? and tier = 'g' and not active", name),
      good: [{ name: "株式会社 山田", email: "", tier: "Gold" }],
      refused: [
        { name: "Kiln", email: "", tier: "Gold", says: TAKEN },
        { name: "No Such Tier", email: "", tier: "Bronze" },
      ],
    },
    {
      name: "rename a customer",
      steps: "open /admin/shop/customer/?q={{from}}, click {{from}}, fill Name with {{name}}, click Save",
      stored: ({ from, name }) => isDeleted({ name: from }) && !isDeleted({ name }),
      good: [{ from: "Client 41", name: "Client 41 — moved 🚚" }],
      refused: [{ from: "Client 42", name: "Client 43", says: TAKEN }],
    },
    {
      name: "edit a tier in the list",
      steps: `${FIND_CUSTOMER}, select {{tier}} in css=#id_form-0-tier, click Save`,
      stored: ({ name }) => db.count("shop_customer where name = ? and tier = 'gp'", name),
      good: [{ name: "Zoë Müller", tier: "Gold Plus" }],
      refused: [{ name: "Kiln", tier: "Platinum" }],
    },
    {
      name: "delete a customer",
      steps: `${FIND_CUSTOMER}, click {{name}}, click Delete, click "Yes, I’m sure"`,
      stored: isDeleted,
      good: [{ name: "Client 44" }],
      refused: [{ name: "Forge" }],
    },
    {
      name: "delete a checked row",
      steps: `${FIND_CUSTOMER}, check checkbox in {{name}}, select Delete selected customers in Action, click Go
        click "Yes, I’m sure"`,
      stored: isDeleted,
      good: [{ name: "Temp" }],
      refused: [{ name: "Depot" }, { name: "Smith" }],
    },
    {
      name: "run an action with no row checked",
      steps: "open /admin/shop/tag/, select Delete selected tags in Action, click Go",
      stored: () => -db.count("shop_tag"),
      refused: [{ says: "Items must be selected" }],
    },
    {
      name: "add an order through the autocomplete",
      steps: "open /admin/shop/order/add/, fill Ref with {{ref}}, select {{customer}} in Customer, click Save",
      stored: ({ ref, customer }) =>
        db.count("shop_order o join shop_customer c on c.id = customer_id where ref = ? and name = ?", ref, customer),
      good: [{ ref: "B/2 #7", customer: "Acme" }],
      refused: [
        { ref: "A-1", customer: "Kiln", says: "Order with this Ref already exists" },
        { ref: "B-3", customer: "Bolt", says: "Bolt - Closed" },
      ],
    },
    {
      name: "add an invoice",
      steps: `open /admin/shop/invoice/add/, fill Number with {{number}}, fill Amount with {{amount}}
        fill Due with {{due}}, click Save`,
      stored: ({ number, amount, due }) =>
        db.count("shop_invoice where number = ? and amount = ? and due = ?", number, amount, due),
      good: [{ number: "0007", amount: "-1200.50", due: "2028-02-29" }],
      refused: [
        { number: "0008", amount: "5", due: "2027-02-29", says: "Enter a valid date" },
        { number: "0009", amount: "1234567", due: "2027-03-01", says: "no more than 6 digits" },
      ],
    },
    {
      name: "upload a scan",
      files: { "März 2027.txt": "Paid", "scan.exe": "MZ", "empty.txt": "" },
      steps: `open /admin/shop/invoice/add/, fill Number with {{number}}, fill Amount with 1, upload {{file}} to Scan
        click Save`,
      stored: ({ number }) => db.count("shop_invoice where number = ? and scan != ''", number),
      good: [{ number: "S-1", file: "März 2027.txt" }],
      refused: [
        { number: "S-2", file: "scan.exe", says: "is not allowed" },
        { number: "S-3", file: "empty.txt", says: "The submitted file is empty" },
      ],
    },
    {
      name: "add a user",
      steps: `open /admin/auth/user/add/, fill Username with {{user}}, fill Password with {{password}}
        fill Password confirmation with {{password}}, click Save`,
      stored: ({ user }) => db.count("auth_user where username = ?", user),
      good: [{ user: "zoë.m+1", password: "c0rrect horse, battery" }],
      refused: [{ user: "carl", password: "12345678", says: "This password is too common" }],
    },
    {
      name: "search",
      steps: "open /admin/shop/customer/, fill css=#searchbar with {{text}}, press Enter, report the text",
      answered: ({ output }, { text }) =>
        output.includes(`${db.count("shop_customer where name like ?", `%${text}%`)} result`),
      good: [{ text: "acme" }, { text: "nobody" }],
    },
    {
      name: "save to a slow server",
      slow: 3500,
      steps: ADD_CUSTOMER,
      stored: customers,
      good: [{ name: "Slow & Steady", email: "slow@example.test" }],
      refused: [{ name: "Kiln", email: "slow@example.test", says: TAKEN }],
    },
    {
      name: "save a customer that was deleted meanwhile",
      before: `${FIND_CUSTOMER}, click {{name}}, fill Email with {{email}}`,
      meanwhile: ({ name }) => db.rows("delete from shop_customer where name = ?", name),
      steps: "click Save",
      stored: customers,
      refused: [{ name: "Client 45", email: "gone@example.test", says: "Perhaps it was deleted" }],
    },
    {
      name: "add ten customers in a batch",
      steps: ADD_CUSTOMER,
      stored: customers,
      rows: tenRows((n) => ({ name: `Row ${n}, "quoted"`, email: `row${n}@example.test` }), {
        3: { name: "Acme Ltd", says: TAKEN },
        7: { email: "row7@", says: "Enter a valid email address" },
      }),
    },
    {
      name: "add ten customers in a batch, four at once",
      steps: ADD_CUSTOMER.replace("click Save", "select {{tier}} in Tier, click Save"),
      stored: customers,
      concurrency: 4,
      rows: tenRows((n) => ({ name: `Parallel ${n}`, email: `p${n}@example.test`, tier: n % 2 ? "Gold" : "" }), {
        1: { name: "Acme", says: TAKEN },
        6: { name: "Forge", says: TAKEN },
      }),
    },
    {
      name: "edit a customer whose name starts another's",
      steps: `${FIND_CUSTOMER}, click {{name}}, fill Email with prefix@example.test, click Save`,
      stored: ({ name }) => customers({ name, email: "prefix@example.test" }),
      good: [{ name: "Acme" }],
      refused: [{ name: "Depot", says: "Depot (2)" }],
    },
    {
      name: "delete checked rows with a saved flow",
      steps: `open /admin/shop/customer/, fill css=#searchbar with {{name}}, press Enter, check checkbox in {{name}}
        select Delete selected customers in Action, click Go, click "Yes, I’m sure"`,
      flow: { from: { name: "Client 51" }, names: { search: "name", action: "action" } },
      stored: ({ name }) => isDeleted({ name: name === "Smith" ? "Smithson" : name }),
      rows: [{ name: "Client 52" }, { name: "Smith", refused: true }, { name: "Client 53" }].map((row) => ({
        ...row,
        action: "Delete selected customers",
      })),
    },
    {
      name: "log in and add customers with a saved flow",
      login: "none",
      steps: `${LOG_IN}, ${ADD_CUSTOMER}`,
      flow: {
        from: { user: "admin", password: PASSWORD, name: "Flow 0", email: "flow0@example.test" },
        names: { username: "user", password: "password", name: "name", email: "email" },
      },
      stored: ({ user, name }) =>
        db.count(
          "django_admin_log join auth_user u on u.id = user_id where username = ? and object_repr = ?",
          user,
          name,
        ),
      rows: ["admin", "admin", "bob"].map((user, at) => ({
        user,
        password: PASSWORD,
        name: `Flow ${at + 1}`,
        email: "",
      })),
    },
    ...approvalJobs({ steps: ADD_CUSTOMER, stored: customers, asks: ["name", "email"] }, (n) => ({
      name: `Held & Søn ${n}`,
      email: `held${n}@example.test`,
    })),
    {
      name: "save after the session ended",
      login: "own",
      before: FILL_CUSTOMER,
      meanwhile: () => db.rows("delete from django_session"),
      steps: "click Save",
      stored: customers,
      refused: [{ name: "Too Late", email: "late@example.test", says: "signed out" }],
    },
  ],
} satisfies App;
