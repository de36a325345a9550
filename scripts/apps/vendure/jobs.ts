import { approvalJobs } from "../lib/approvals.ts";
import { exportJob } from "../lib/export.ts";
import { type App, type Input, PASSWORD, PORT, tenRows } from "../lib/job.ts";

async function sql(query: string, ...values: unknown[]): Promise<Input[]> {
  const response = await fetch(`http://127.0.0.1:${PORT + 1}`, {
    method: "POST",
    body: JSON.stringify([query, ...values]),
  });
  const rows = await response.json();
  if (typeof rows === "string") throw new Error(rows);
  return rows;
}

const count = async (from: string, ...values: unknown[]) => (await sql(`select 1 from ${from}`, ...values)).length;

const FILL_CUSTOMER = `open /admin/customer/customers/create, fill First name with {{first}}, fill Last name with {{last}}
  fill Email address with {{email}}`;
const ADD_CUSTOMER = `${FILL_CUSTOMER}, click Create`;
const TAKEN = "The email address is not available";
const TABLES = ["customer", "address", "customer_group", "customer_groups_customer_group", "facet", "product", "asset"];

const customers = ({ first, last, email }: Input) =>
  count("customer where firstName = ? and lastName = ? and emailAddress = ?", first, last, email);

export default {
  login: `open /admin/login, fill Username with superadmin, fill Password with ${PASSWORD}, click Log in`,
  data: () => Promise.all(TABLES.map((table) => sql(`select * from ${table}`))),
  jobs: [
    exportJob({
      of: "the customers",
      steps: "open /admin/customer/customers, wait for Email address",
      records: () =>
        sql(
          `select firstName || ' ' || lastName as Name, emailAddress as "Email address" from customer where deletedAt is null`,
        ),
    }),
    {
      name: "log in",
      login: "none",
      steps: "open /admin/login, fill Username with superadmin, fill Password with {{password}}, click Log in",
      stored: () => count("session where userId is not null"),
      good: [{ password: PASSWORD }],
      refused: [{ password: "wrong", says: "credentials are invalid" }],
    },
    {
      name: "add a customer",
      steps: ADD_CUSTOMER,
      stored: customers,
      good: [{ first: "Zoë", last: `O'Error "Jr."`, email: "zoe+1@example.test" }],
      refused: [
        { first: "Second", last: "Owner", email: "s1@example.test", says: TAKEN },
        { first: "", last: "Nameless", email: "nameless@example.test" },
      ],
    },
    {
      name: "change an e-mail address",
      steps: `open /admin/customer/customers/{{id}}, click button "Edit field" #4, fill Email address with {{email}}, click Update`,
      stored: ({ id, email }) => count("customer where id = ? and emailAddress = ?", id, email),
      good: [{ id: 2, email: "new.two@example.test" }],
      refused: [{ id: 3, email: "s4@example.test", says: TAKEN }],
    },
    {
      name: "add a postal address",
      steps: `open /admin/customer/customers/5, click Create new address, fill css=[formcontrolname=streetLine1] with {{street}}
        fill css=[formcontrolname=city] with Köln, select {{country}} in countryCode
        click css=clr-modal .btn-primary, click Update`,
      stored: ({ street, country }) =>
        count(
          "address join region_translation r on r.baseId = countryId where streetLine1 = ? and r.name = ?",
          street,
          country,
        ),
      good: [{ street: "Straße 1, Hof 2", country: "Niger" }],
      refused: [{ street: "Nowhere 1", country: "Narnia" }],
    },
    {
      name: "add a note",
      steps: "open /admin/customer/customers/6, fill note with {{note}}, click Add note",
      stored: ({ note }) => count("history_entry where instr(data, ?)", note),
      good: [{ note: "Payment failed; card invalid" }],
      refused: [{ note: "" }],
    },
    {
      name: "add a customer to a group",
      steps: `open /admin/customer/customers/7, click Add customer to group, select {{group}} in css=clr-modal ng-select
        click css=clr-modal .btn-primary`,
      stored: ({ group }) =>
        count("customer_groups_customer_group join customer_group g on g.id = customerGroupId where g.name = ?", group),
      good: [{ group: "VIP" }],
      refused: [{ group: "Staff" }],
    },
    {
      name: "add a group",
      steps: "open /admin/customer/groups, click Create new customer group, fill Name with {{name}}, click Create",
      stored: ({ name }) => count("customer_group where name = ?", name),
      good: [{ name: "R&D <EU>" }],
    },
    {
      name: "delete a group",
      steps: `open /admin/customer/groups, check checkbox in {{name}}, click "With 1 selected...", click Delete
        click button "Delete"`,
      stored: async ({ name }) => (await count("customer_group where name = ?", name)) === 0,
      good: [{ name: "Trade" }],
      refused: [{ name: "Gold" }],
    },
    {
      name: "delete a country",
      steps: `open /admin/settings/countries, check checkbox in {{name}}, click "With 1 selected...", click Delete
        click button "Delete"`,
      meanwhile: () => sql("insert into address (streetLine1, customerId, countryId) values ('Ring 1', 8, 3)"),
      stored: async ({ name }) => (await count("region_translation where name = ?", name)) === 0,
      good: [{ name: "Guinea" }],
      // Only the reply says so; the page shows no message.
      refused: [{ name: "Austria" }],
    },
    {
      name: "add a facet",
      steps: "open /admin/catalog/facets/create, fill Name with {{name}}, click Create",
      stored: ({ name }) => count("facet_translation where name = ?", name),
      good: [{ name: "Größe / サイズ" }],
    },
    {
      name: "add an administrator",
      steps: `open /admin/settings/administrators/create, fill Email address or identifier with {{id}}
        fill First name with Ann, fill Last name with Lee, fill Password with "a long password"
        select SuperAdmin in css=ng-select[formcontrolname=roles], click Create`,
      stored: ({ id }) => count("administrator where emailAddress = ?", id),
      good: [{ id: "ann@example.test" }],
      refused: [{ id: "superadmin", says: "already exists" }],
    },
    {
      name: "upload an asset",
      files: { "manual v2.pdf": "%PDF-1.4\n%%EOF\n", "bad.xyz": "Nothing" },
      steps: "open /admin/catalog/assets, upload {{file}} to css=input[type=file]",
      stored: () => count("asset"),
      good: [{ file: "manual v2.pdf" }],
      refused: [{ file: "bad.xyz", says: /MIME.type/i }],
    },
    {
      name: "search",
      steps: `open /admin/customer/customers, click "Search and filter this list", fill css=.search-wrapper input with {{text}}
        report the text`,
      answered: ({ output }, { finds }) => Bun.deepEquals(output.match(/Seed N\d+/g), finds),
      good: [
        { text: "N33", finds: ["Seed N33"] },
        { text: "zeppelin", finds: null },
      ],
    },
    {
      name: "save to a slow server",
      before: FILL_CUSTOMER,
      slow: 3500,
      steps: "click Create",
      stored: customers,
      good: [{ first: "Slow", last: "One", email: "slow@example.test" }],
      refused: [{ first: "Slow", last: "Two", email: "s9@example.test", says: TAKEN }],
    },
    {
      name: "add ten customers in a batch",
      steps: ADD_CUSTOMER,
      stored: customers,
      rows: tenRows((n) => ({ first: "Renée", last: `Row ${n}`, email: `row${n}@example.test` }), {
        8: { email: "s10@example.test", says: TAKEN },
      }),
    },
    {
      name: "by names: add an address in a country whose name starts another's",
      steps: `open /admin/customer/customers/9, click Create new address, fill Street line 1 with {{street}}
        fill City with Agadez, select {{country}} in Country, click Update, click Update`,
      stored: ({ country }) =>
        count(
          "address join region_translation r on r.baseId = countryId where city = 'Agadez' and r.name = ?",
          country,
        ),
      good: [{ street: "Rue 1", country: "Niger" }],
      refused: [{ street: "Rue 2", country: "Nig" }],
    },
    ...approvalJobs({ steps: ADD_CUSTOMER, stored: customers, asks: ["first", "last", "email"] }, (n) => ({
      first: "Zoë",
      last: `Held ${n}`,
      email: `held${n}@example.test`,
    })),
    {
      name: "save after the session ended",
      login: "own",
      before: FILL_CUSTOMER,
      meanwhile: () => sql("delete from session"),
      steps: "click Create",
      stored: customers,
      refused: [
        { first: "Too", last: "Late", email: "late@example.test", says: /signed out|not currently authorized/ },
      ],
    },
  ],
} satisfies App;
