import { exportJob } from "../lib/export.ts";
import { type App, PASSWORD, sqlite, tenRows } from "../lib/job.ts";

const db = sqlite("var/data/mailman.db");
const MEMBERS = "member join address on address.id = address_id where role = 1";

const LOG_IN = `open /accounts/login/, fill Username with {{user}}, fill Password with {{password}}
  click button "Sign In"`;
const LISTS = "open /postorius/lists/?all-lists";
const LIST = `${LISTS}, click link {{list}}`;

export default {
  login: LOG_IN.replace("{{user}}", "admin").replace("{{password}}", PASSWORD),
  data: () => db.dump("domain", "mailinglist", "member", "ban"),
  jobs: [
    exportJob({
      of: "a list's members",
      steps: `${LISTS}, click link "Staff", click button "Users", click Members`,
      records: () => db.rows(`select email from ${MEMBERS} and list_id = 'staff.shop.example'`),
      pattern: /(?<email>\w+@shop\.example)/,
    }),
    {
      name: "log in",
      login: "none",
      steps: `${LOG_IN}, report the text`,
      answered: ({ output }) => output.includes("Mailing Lists") && output.includes("bob"),
      good: [{ user: "bob", password: PASSWORD }],
      refused: [{ user: "bob", password: "wrong", says: "are not correct" }],
    },
    {
      name: "add a domain",
      steps: `${LISTS}, click Domains, click Add Domain, fill Mail Host with {{host}}, fill Description with {{text}}
        click Create domain`,
      stored: ({ host, text }) => db.count("domain where mail_host = ? and description = ?", host, text),
      good: [{ host: "mail.o-brien.example", text: `Error: "Größe" <b> & 株式会社` }],
      refused: [
        { host: "shop.example", text: "Twice", says: "Duplicate email host" },
        { host: "not a host", text: "Spaces", says: "valid domain name" },
      ],
    },
    {
      name: "create a list",
      steps: `${LISTS}, click Create New List, fill List Name with {{name}}, select shop.example in Mail Host
        check "Hide this list in list index", fill Short Description with {{text}}, click Create list`,
      stored: ({ name, text }) =>
        db.count("mailinglist where list_name = ? and description = ? and not advertised", name, text),
      good: [{ name: "errors.2027", text: "O'Brien & Søn's <failed> orders" }],
      refused: [
        { name: "news", text: "Twice", says: "already exists" },
        { name: "two words", text: "Spaces", says: "valid listname" },
      ],
    },
    {
      name: "edit a list whose name starts another's",
      steps: `${LIST}, click Settings, fill Short Description with {{text}}, fill Subject prefix with {{prefix}}
        select {{language}} in Preferred Language, click Save changes`,
      stored: ({ list, text }) =>
        db.count("mailinglist where display_name = ? and description = ? and preferred_language = 'de'", list, text),
      good: [{ list: "News", text: `März: "5 €" & <more>`, prefix: "[Søn]", language: "German" }],
      refused: [{ list: "News", text: "Never saved", prefix: "[x]", language: "Klingon" }],
    },
    {
      name: "ban an address",
      steps: `${LISTS}, click Bans, fill Add ban with {{email}}, click Ban email`,
      stored: ({ email }) => db.count("ban where email = ?", email),
      good: [{ email: "^.*\\+(spam|junk)@bad\\.example$" }],
      refused: [{ email: "nobody at all", says: /invalid|valid email/i }],
    },
    {
      name: "delete a list whose name starts another's",
      steps: `${LIST}, click link "Delete", click button {{button}}`,
      stored: ({ list }) => db.count("mailinglist where display_name = ?", list) === 0,
      good: [{ list: "Depot", button: "Delete depot@shop.example" }],
      refused: [{ list: "Depo", button: "Delete depo@shop.example" }],
    },
    {
      name: "subscribe ten people in a batch",
      steps: `${LISTS}, click link "Staff", click Mass operations, click Mass subscribe
        fill Emails to mass subscribe with {{email}}, check Pre Verified, click Subscribe users`,
      stored: ({ email }) => db.count(`${MEMBERS} and list_id = 'staff.shop.example' and email = ?`, email),
      rows: tenRows((n) => ({ email: `o'brien+${n}@shop.example` }), {
        3: { email: "clerk7@shop.example", says: /already/i },
        8: { email: "zoe@@shop", says: "not valid" },
      }),
    },
  ],
} satisfies App;
