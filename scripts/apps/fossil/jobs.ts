import { exportJob } from "../lib/export.ts";
import { type App, DIR, PASSWORD, sqlite, tenRows } from "../lib/job.ts";

const db = sqlite("shop.fossil");

/** Pages are stored compressed, so Fossil itself reads them. One that does not exist is empty. */
const wikiPage = (name: string) =>
  Bun.$`fossil wiki export ${name} -R shop.fossil`
    .cwd(DIR)
    .env({ FOSSIL_HOME: DIR, USER: "admin", PATH: process.env.PATH })
    .nothrow()
    .text();

const LOG_IN = `open /login, fill User ID with {{user}}, fill Password with {{password}}, click button "Login"`;
const ALL_TICKETS = "open /ticket, click All Tickets";

export default {
  login: LOG_IN.replace("{{user}}", "admin").replace("{{password}}", PASSWORD),
  data: () => [db.rows("select login, cap, info from user"), db.dump("ticket", "reportfmt"), db.count("blob")],
  jobs: [
    exportJob({
      of: "the tickets",
      steps: ALL_TICKETS,
      records: () => db.rows(`select substr(tkt_uuid, 1, 10) as "#", type, status, title from ticket`),
    }),
    {
      name: "log in",
      login: "none",
      steps: `${LOG_IN}, report the text`,
      answered: ({ output }) => output.includes("Logout"),
      good: [{ user: "bob", password: PASSWORD }],
      refused: [{ user: "bob", password: "wrong", says: "unknown user or an incorrect password" }],
    },
    {
      name: "open a ticket",
      steps: `open /ticket, click New ticket, fill "Enter a one-line summary of the ticket" with {{title}}
        select {{severity}} in Severity, fill Version with {{version}}, click Preview, click Submit`,
      stored: ({ title, severity, version }) =>
        db.count("ticket where title = ? and severity = ? and foundin = ?", title, severity, version),
      good: [{ title: `Error: "Größe" <b> is invalid & 株式会社 cannot pay`, severity: "Minor", version: "2.10" }],
      refused: [{ title: "The till is on fire", severity: "Urgent", version: "2.10" }],
    },
    {
      name: "close a ticket whose title starts another's",
      steps: `${ALL_TICKETS}, click link "edit" in {{title}}, select Closed in Status
        select {{resolution}} in Resolution, click Preview, click Submit`,
      stored: ({ title, resolution }) =>
        db.count("ticket where title = ? and status = 'Closed' and resolution = ?", title, resolution),
      good: [{ title: "Printer jams", resolution: "Works_As_Designed" }],
      refused: [{ title: "Printer", resolution: "Fixed" }],
    },
    {
      name: "write a wiki page",
      // The editor's text area has no caption, so it goes by its own name.
      steps: `open /wikinew, fill Name of new wiki page with {{name}}, click Create
        fill content with {{text}}, click Save`,
      stored: async ({ name, text }) => (await wikiPage(name)).trim() === text,
      good: [{ name: "März & Co", text: "**Warning:** 3 < 4, and O'Brien's order failed." }],
      refused: [{ name: "Two  spaces", text: "Never saved", says: "not a valid wiki page name" }],
    },
    {
      name: "add a report",
      steps: `open /ticket, click New report format, fill Report Title with {{title}}
        fill "Enter a complete SQL query statement against the \\"TICKET\\" table" with {{sql}}, click Apply Changes`,
      stored: ({ title, sql }) => db.count("reportfmt where title = ? and sqlcode = ?", title, sql),
      good: [{ title: "Søn's <open> tickets", sql: "SELECT title, status FROM ticket WHERE title LIKE '%Søn%'" }],
      refused: [
        { title: "Owners", sql: "SELECT owner FROM ticket", says: "no such column: owner" },
        { title: "All Tickets", sql: "SELECT title FROM ticket", says: "already another report" },
      ],
    },
    {
      name: "delete a user whose name starts another's",
      steps: "open /setup_ulist, click link {{user}}, click Delete User, check Confirm Delete, click Delete User",
      stored: ({ user }) => db.count("user where login = ?", user) === 0,
      good: [{ user: "carl" }],
      refused: [{ user: "car" }],
    },
    {
      name: "add ten users in a batch",
      steps: `open /setup_ulist, click Add, fill Login with {{user}}, fill Contact Info with {{contact}}
        check Developer, fill textbox "Password" with {{password}}, click Apply Changes`,
      stored: ({ user, contact }) => db.count("user where login = ? and info = ? and cap = 'v'", user, contact),
      rows: tenRows(
        (n) => ({ user: `zoë.${n}`, contact: `O'Brien, Zoë <zoe${n}@shop.example>`, password: `p&ss "${n}"` }),
        { 3: { user: "bobby", says: "already used by" }, 8: { user: "", says: "Empty login" } },
      ),
    },
  ],
} satisfies App;
