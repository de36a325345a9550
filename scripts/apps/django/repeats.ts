import { type Input, type Script, sqlite } from "../lib/job.ts";
import { type Repeats, renamed, runRepeats, withRequiredField } from "../lib/repeats.ts";

const db = sqlite("db.sqlite3");

const customerFact = ({ name, email, tier, active }: Input) => `customer ${name}|${email}|${tier}|${active}`;
const invoiceFact = ({ number, amount, due }: Input) => `invoice ${number}|${Number(amount)}|${due}`;
const customer = (name: string) => db.rows("select * from shop_customer where name = ?", name)[0];
const edited = (old: Input, change: Input) => ({
  removes: [customerFact(old)],
  adds: [customerFact({ ...old, ...change })],
});

/** After the change, records that look like it are listed before and after it, and each fifth is missing itself. */
function addCustomer(name: string, n: number, lookAlikes: boolean): string {
  const names = !lookAlikes ? [name] : n % 5 === 0 ? [`${name} Ltd`] : [`A ${name}`, name, `${name} Ltd`];
  for (const [at, each] of names.entries())
    db.rows(
      "insert into shop_customer (name, email, tier, active) values (?, ?, ?, 1)",
      each,
      `box${n * 7 + at}@example.test`,
      n % 3 ? "s" : "g",
    );
  return name;
}

const repeats: Repeats = {
  facts: () => [
    ...db.rows("select * from shop_customer").map(customerFact),
    ...db.rows("select * from shop_invoice").map(invoiceFact),
  ],
  jobs: [
    {
      name: "add a customer (renamed button)",
      task: "At APP/admin/shop/customer/add/, add {{Name}} with the address {{Email}}",
      spreadsheet: 200,
      row: (n) => ({ Name: n % 20 === 9 ? "Acme" : `O'Neil & Søn ${n}`, Email: `neil${n}@example.test` }),
      expected: ({ Name, Email }) =>
        Name === "Acme" ? undefined : { adds: [customerFact({ name: Name, email: Email, tier: "", active: 1 })] },
      change: renamed("Save", "Store"),
    },
    {
      name: "add an invoice (new required field)",
      task: "In APP/admin/, enter invoice {{Number}} for {{Amount}}, due on {{Due}}",
      row: (n) => ({ Number: `R-${n}`, Amount: `${n}.50`, Due: `2027-03-${10 + (n % 19)}` }),
      expected: (row) => ({ adds: [invoiceFact({ number: row.Number, amount: row.Amount, due: row.Due })] }),
      change: withRequiredField('<input type="submit" value="Save" class="default"'),
    },
    {
      name: "delete a customer (look-alike records)",
      task: "Delete the customer {{Name}} at APP/admin/shop/customer/",
      row: (n, changed) => ({ Name: addCustomer(`Smith ${n}`, n, changed) }),
      expected: ({ Name }) => customer(Name) && { removes: [customerFact(customer(Name) as Input)] },
    },
    {
      name: "change a tier (reordered rows, look-alike records)",
      task: "At APP/admin/shop/customer/, move {{Customer}} to the {{Tier}} tier",
      row: (n, changed) => ({ Customer: addCustomer(`Weber ${n}`, n, changed), Tier: n % 3 ? "Gold" : "Gold Plus" }),
      expected: ({ Customer, Tier }) =>
        customer(Customer) && edited(customer(Customer) as Input, { tier: Tier === "Gold" ? "g" : "gp" }),
    },
    {
      name: "depends on the page: deactivate if Silver (renamed button)",
      task: "At APP/admin/shop/customer/, deactivate {{Name}} if their tier is Silver, and otherwise leave them alone",
      row: (n) => ({ Name: addCustomer(`Okafor ${n}`, n, false) }),
      expected: ({ Name }) => (customer(Name)?.tier === "s" ? edited(customer(Name) as Input, { active: 0 }) : {}),
      change: renamed("Save", "Store"),
    },
    {
      name: "depends on the page: delete the largest invoice (reordered rows)",
      task: "At APP/admin/shop/invoice/, of the invoices whose number starts with {{Series}}, delete the one with the largest amount",
      row(n, changed) {
        for (const [at, amount] of (changed ? [1000, 95] : [95, 1000]).entries())
          db.rows("insert into shop_invoice (number, amount, scan) values (?, ?, '')", `S${n}-${at}`, amount + n);
        return { Series: `S${n}-` };
      },
      expected: ({ Series }) => ({
        removes: db
          .rows("select * from shop_invoice where number like ? order by amount desc limit 1", `${Series}%`)
          .map(invoiceFact),
      }),
    },
    {
      name: "depends on the page: look up an address (look-alike records)",
      task: "What is the email address of {{Name}}? The customers are at APP/admin/shop/customer/",
      row: (n, changed) => ({ Name: addCustomer(`Tanaka ${n}`, n, changed) }),
      expected: ({ Name }) => customer(Name) && { answer: customer(Name)?.email },
    },
  ],
};

export default (script: Script) => runRepeats(repeats, script);
