import { exportJob } from "../lib/export.ts";
import { type App, type Input, PASSWORD, sqlite, tenRows } from "../lib/job.ts";

const db = sqlite("rt.db");

const LOG_IN = "open /, fill Username with {{user}}, fill Password with {{password}}, click Login";
const ADD_QUEUE = `open /Admin/Queues/, click link "Create", fill Queue Name with {{name}}
  fill Description with {{about}}, click button "Create"`;

const queues = ({ name, about }: Input) => db.count("Queues where Name = ? and Description = ?", name, about);

/** The editor sends HTML. */
const messages = (ticket: string, text: string) =>
  db
    .rows(
      `select cast(Content as text) as html from Attachments join Transactions on Transactions.id = TransactionId
        join Tickets on Tickets.id = ObjectId where Tickets.Subject = ?`,
      ticket,
    )
    .filter(({ html }) => html?.includes(text.replaceAll("&", "&amp;").replaceAll("<", "&lt;"))).length;

export default {
  login: LOG_IN.replace("{{user}}", "root").replace("{{password}}", PASSWORD),
  data: () => [
    db.rows("select Subject, Status, Queue, Owner from Tickets"),
    db.rows("select Name, EmailAddress, RealName from Users"),
    db.rows("select Name, Description from Queues"),
    db.rows("select id from Attachments"),
    db.dump("Links"),
  ],
  jobs: [
    exportJob({
      of: "the tickets",
      steps: "open /Search/Results.html?Query=id%3E0&Format=id%2CSubject%2CStatus",
      records: () => db.rows(`select id as "#", Subject, Status from Tickets`),
    }),
    {
      name: "log in",
      login: "none",
      steps: `${LOG_IN}, report the title`,
      answered: ({ output }) => output.includes("RT at a glance"),
      good: [{ user: "bob", password: PASSWORD }],
      refused: [{ user: "bob", password: "wrong", says: "Your username or password is incorrect" }],
    },
    {
      name: "create a ticket",
      steps: `open /, click Create new ticket, fill Subject with {{subject}}, fill Order number with {{order}}
        fill "Rich Text Editor, Content" with {{text}}, click button "Create"`,
      stored: ({ subject, text }) => messages(subject, text),
      good: [
        { subject: `O'Brien's "export" <b> & 株式会社`, order: "0042", text: "Tea & cake, if a < b" },
        { subject: "Error: could not save", order: "7", text: "Permission denied" },
      ],
      refused: [{ subject: "No number", order: "soon", text: "Hello", says: "must match" }],
    },
    {
      name: "set a ticket's status",
      steps: "open /Ticket/Modify.html?id={{ticket}}, select {{status}} in Status, click Save Changes",
      stored: ({ ticket }) => db.count("Tickets where id = ? and Status = 'resolved'", ticket),
      good: [{ ticket: 4, status: "resolved" }],
      refused: [{ ticket: 5, status: "finished" }],
    },
    {
      name: "move a ticket to a queue whose name starts another's",
      steps: "open /Ticket/Modify.html?id={{ticket}}, select {{queue}} in Queue, click Save Changes",
      stored: ({ ticket, queue }) =>
        db.count("Tickets join Queues on Queues.id = Queue where Tickets.id = ? and Name = ?", ticket, queue),
      good: [
        { ticket: 6, queue: "Depot" },
        { ticket: 7, queue: "Depot (2)" },
      ],
      refused: [{ ticket: 8, queue: "Dep" }],
    },
    {
      name: "link a ticket",
      steps: "open /Ticket/ModifyLinks.html?id={{ticket}}, fill Depends on with {{other}}, click Save Changes",
      stored: ({ ticket, other }) =>
        db.count("Links where Type = 'DependsOn' and LocalBase = ? and LocalTarget = ?", ticket, other),
      good: [{ ticket: 10, other: 11 }],
      refused: [
        { ticket: 12, other: 9999, says: "Couldn't resolve" },
        { ticket: 13, other: 13, says: "link a ticket to itself" },
      ],
    },
    {
      name: "add a user",
      steps: `open /Admin/Users/, click link "Create", fill Username with {{user}}, fill Email with {{email}}
        fill Real Name with {{name}}, click button "Create"`,
      stored: ({ user, email, name }) =>
        db.count("Users where Name = ? and EmailAddress = ? and RealName = ?", user, email, name),
      good: [{ user: "zoë", email: "zoe+rt@example.test", name: `Zoë "Z" O'Brien-Müller` }],
      refused: [
        { user: "bob", email: "other@example.test", name: "Second Bob", says: "Name in use" },
        { user: "rob", email: "bob@example.test", name: "Rob", says: "Email address in use" },
      ],
    },
    {
      name: "add ten queues in a batch",
      steps: ADD_QUEUE,
      stored: queues,
      rows: tenRows((n) => ({ name: `Büro ${n} & Co`, about: `Row ${n}, "quoted"` }), {
        3: { name: "Depot", says: "Queue already exists" },
        8: { name: "2031", says: "not a valid name" },
      }),
    },
  ],
} satisfies App;
