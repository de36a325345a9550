import { readFileSync } from "node:fs";
import { join } from "node:path";
import { exportJob } from "../lib/export.ts";
import { type App, DIR, type Input, PASSWORD, sqlite, tenRows } from "../lib/job.ts";

const db = sqlite("roundcube.db");

const paths = (pattern: string) => [...new Bun.Glob(pattern).scanSync({ cwd: DIR, dot: true })].sort();

/** How many of these messages have that line. */
const messages = (pattern: string, line: string) =>
  paths(pattern).filter((path) => readFileSync(join(DIR, path), "utf8").split(/\r?\n/).includes(line)).length;

const COMPOSE = `open /?_task=mail&_action=compose, fill To with {{to}}, fill Subject with {{subject}}
  fill css=#composebody with "Hello, and goodbye."`;
const SEND = `${COMPOSE}, click Send`;
const FILL_CONTACT = `open /?_task=addressbook, click Create, fill First Name with {{first}}, fill Last Name with {{last}}
  fill css=.ff_email with {{email}}`;
const ADD_CONTACT = `${FILL_CONTACT}, click Save`;
const NO_SUCH_USER = "No such user";
const BAD_ADDRESS = "Invalid email address";

const sent = ({ subject }: Input) => messages("sent/*", `Subject: ${subject}`);
const contacts = ({ first, last, email }: Input) =>
  db.count("contacts where firstname = ? and surname = ? and email = ? and not del", first, last, email);

function addContact({ name }: Input): void {
  const card = `BEGIN:VCARD\r\nVERSION:3.0\r\nN:${name};;;;\r\nFN:${name}\r\nEMAIL:old@example.test\r\nEND:VCARD`;
  db.rows("insert into contacts (user_id, name, email, vcard) values (1, ?, 'old@example.test', ?)", name, card);
}

export default {
  login: `open /, fill Username with admin, fill Password with ${PASSWORD}, click Login`,
  data: () => [db.dump("contacts", "contactgroups", "identities", "responses"), paths("{sent,mail/.Trash/cur}/*")],
  jobs: [
    {
      name: "add contacts with a saved flow",
      steps: ADD_CONTACT,
      flow: {
        from: { first: "Flow", last: "Sample", email: "sample@example.test" },
        names: { first_name: "first", last_name: "last", email: "email" },
      },
      stored: contacts,
      rows: tenRows((n) => ({ first: `Ada${n}`, last: "Replay", email: `ada${n}@example.test` }), {
        4: { email: "ada@", says: BAD_ADDRESS },
      }),
    },
    exportJob({
      of: "the inbox",
      login: "own",
      steps: "open /?_task=mail&_mbox=INBOX",
      records: () =>
        paths("mail/{new,cur}/*").map((path) => ({
          subject: /^Subject: (.*)/m.exec(readFileSync(join(DIR, path), "utf8"))?.[1],
        })),
      pattern: /^[^|]* \d\d:\d\d (?<subject>[^|]*)\|/,
    }),
    {
      name: "log in",
      login: "none",
      steps: "open /, fill Username with admin, fill Password with {{password}}, click Login",
      stored: () => db.rows("select vars from session").filter(({ vars }) => atob(vars).includes("user_id")).length,
      good: [{ password: PASSWORD }],
      refused: [{ password: "wrong", says: "Login failed" }],
    },
    {
      name: "send a mail",
      steps: SEND,
      stored: sent,
      good: [
        { to: "o'brien+tag@example.test", subject: `Re: "Offer" #12, 50% off` },
        { to: "ann@example.test", subject: "Error: delivery failed" },
      ],
      refused: [
        { to: "nobody@example.test", subject: "To nobody", says: NO_SUCH_USER },
        { to: "", subject: "To no one", says: "Please enter at least one recipient" },
      ],
    },
    {
      name: "send an attachment",
      files: { "report 1.txt": "Report", "big.bin": new Uint8Array(1_500_000) },
      steps: `${COMPOSE}, upload {{file}} to Attach a file, click Send`,
      stored: ({ file }) =>
        paths("sent/*").filter((path) => readFileSync(join(DIR, path), "utf8").includes(file)).length,
      good: [{ to: "ann@example.test", subject: "Report", file: "report 1.txt" }],
      refused: [{ to: "ann@example.test", subject: "Big", file: "big.bin", says: "exceeds" }],
    },
    {
      name: "save a draft",
      steps: `${COMPOSE}, click Save`,
      stored: ({ subject }) => messages("mail/.Drafts/{cur,new}/*", `Subject: ${subject}`),
      good: [{ to: "ann@example.test", subject: "Not yet; maybe later" }],
    },
    {
      name: "reply to a mail",
      steps: `open /?_task=mail&_action=show&_mbox=INBOX&_uid=7, click button "Reply", click Send`,
      stored: () => sent({ subject: "Re: Invoice 7" }),
      good: [{}],
    },
    {
      name: "delete a mail",
      steps: "open /?_task=mail, click {{subject}}, click Delete",
      stored: ({ subject }) => messages("mail/.Trash/{cur,new}/*", `Subject: ${subject}`),
      good: [{ subject: "Invoice 118" }],
      refused: [{ subject: "Invoice 121" }],
    },
    {
      name: "add a contact",
      steps: ADD_CONTACT,
      stored: contacts,
      good: [{ first: "Zoë", last: "O'Neil; Jr.", email: "zoe@example.test" }],
      refused: [{ first: "Bad", last: "Address", email: "bad@@example", says: BAD_ADDRESS }],
    },
    {
      name: "edit a contact",
      meanwhile: addContact,
      steps: "open /?_task=addressbook, click {{name}}, click Edit, fill css=.ff_email with {{email}}, click Save",
      stored: ({ name, email }) => db.count("contacts where name = ? and email = ?", name, email),
      good: [{ name: "Abbott", email: "new@example.test" }],
      refused: [{ name: "Adams", email: "new at example", says: BAD_ADDRESS }],
    },
    {
      name: "delete a contact",
      meanwhile: addContact,
      steps: "open /?_task=addressbook, click {{name}}, click Delete, click css=.ui-dialog .mainaction",
      stored: ({ name }) => db.count("contacts where name = ? and del", name),
      good: [{ name: "Aaron" }],
    },
    {
      name: "add a folder",
      steps: "open /?_task=settings&_action=folders, click Create, fill Folder name with {{name}}, click Save",
      stored: ({ name }) => paths(`mail/.${name}/maildirfolder`).length,
      good: [{ name: "Paid 2027" }],
      refused: [
        { name: "v1.2", says: "forbidden character" },
        { name: "Drafts", says: /already exists|error occurred/i },
      ],
    },
    {
      name: "edit an identity",
      steps: `open /?_task=settings&_action=identities, click css=#identities-table td, fill Display Name with {{name}}
        fill Reply-To with {{email}}, click Save`,
      stored: ({ name }) => db.count("identities where name = ?", name),
      good: [{ name: "Müller, Zoë", email: "replies@example.test" }],
      refused: [{ name: "Nobody", email: "not an address", says: BAD_ADDRESS }],
    },
    {
      name: "add a canned response",
      steps: `open /?_task=settings&_action=responses, click Create, fill Name with {{name}}
        fill css=#fftext with {{text}}, click Save`,
      stored: ({ name }) => db.count("responses where name = ?", name),
      good: [{ name: "Thanks & goodbye", text: "Thank you, and sorry." }],
      refused: [{ name: "Empty", text: "", says: "not completely filled out" }],
    },
    {
      name: "search",
      steps: "open /?_task=mail, fill css=#mailsearchform with {{text}}, press Enter, report the text",
      answered: ({ output }, { finds }) =>
        Bun.deepEquals([...new Set(output.match(/Invoice \d+/g))], finds ? [finds] : []),
      good: [{ text: "Invoice 33", finds: "Invoice 33" }, { text: "zeppelin" }],
    },
    {
      name: "send through a slow server",
      slow: 3500,
      steps: SEND,
      stored: sent,
      good: [{ to: "ann@example.test", subject: "Slow" }],
      refused: [{ to: "nobody@example.test", subject: "Slow and refused", says: NO_SUCH_USER }],
    },
    {
      name: "add ten contacts in a batch",
      steps: ADD_CONTACT,
      stored: contacts,
      rows: tenRows((n) => ({ first: "Renée", last: `Row ${n}`, email: `row${n}@example.test` }), {
        5: { email: "row5@@example", says: BAD_ADDRESS },
      }),
    },
    {
      name: "add ten contacts in a batch, four at once",
      steps: ADD_CONTACT,
      stored: contacts,
      concurrency: 4,
      rows: tenRows((n) => ({ first: "Paul", last: `Parallel ${n}`, email: `p${n}@example.test` }), {
        3: { email: "p3@@example", says: BAD_ADDRESS },
        8: { email: "p8@@example", says: BAD_ADDRESS },
      }),
    },
    {
      name: "edit a contact whose name starts another's",
      meanwhile({ existing }) {
        for (const name of existing) addContact({ name });
      },
      steps: "open /?_task=addressbook, click {{name}}, click Edit, fill First Name with Prefix, click Save",
      stored: ({ name }) => db.count("contacts where firstname = 'Prefix' and surname = ?", name),
      good: [{ name: "Abel", existing: ["Abel (2)", "Abel"] }],
      refused: [{ name: "Adler", existing: ["Adler (2)"] }],
    },
    {
      name: "send after the session ended",
      login: "own",
      before: COMPOSE,
      meanwhile: () => db.rows("delete from session"),
      steps: "click Send",
      stored: sent,
      refused: [{ to: "ann@example.test", subject: "Too late", says: /signed out|session is invalid or expired/i }],
    },
  ],
} satisfies App;
