import { exportJob } from "../lib/export.ts";
import { type App, type Input, PASSWORD, sqlite, tenRows } from "../lib/job.ts";

const db = sqlite("redmine.db");

const FILL_ISSUE = "open /projects/ops/issues/new, fill Subject with {{subject}}";
const ADD_ISSUE = `${FILL_ISSUE}, fill Start date with 2027-03-10, fill Due date with {{due}}, click Create`;
const TOO_EARLY = "Due date must be greater than start date";
const FILES = { "notes (final).txt": "Notes", "big.bin": new Uint8Array(6_000_000) };

const issues = ({ subject }: Input) => db.count("issues where subject = ?", subject);

export default {
  login: `open /login, fill Login with admin, fill Password with ${PASSWORD}, click button "Login"`,
  data: () => db.dump("issues", "journals", "time_entries", "versions", "projects", "watchers", "wiki_contents"),
  jobs: [
    exportJob({
      of: "the issues, from their second page",
      steps: "open /projects/ops/issues?set_filter=1&status_id=*&page=2",
      records: () =>
        db.rows(
          `select i.id as "#", subject as Subject, s.name as Status from issues i join issue_statuses s on s.id = status_id`,
        ),
    }),
    {
      name: "log in",
      login: "none",
      steps: `open /login, fill Login with admin, fill Password with {{password}}, click button "Login"`,
      stored: () => db.rows("select max(id) as id from tokens where action = 'session'")[0]?.id,
      good: [{ password: PASSWORD }],
      refused: [{ password: "wrong", says: "Invalid user or password" }],
    },
    {
      name: "add an issue",
      steps: ADD_ISSUE,
      stored: issues,
      good: [
        { subject: `Zoë's "printer" <2>, again & again`, due: "2027-03-10" },
        { subject: "Error 500: could not save", due: "2027-04-01" },
      ],
      refused: [
        { subject: "Due too early", due: "2027-03-09", says: TOO_EARLY },
        { subject: " ", due: "2027-03-11", says: "Subject cannot be blank" },
      ],
    },
    {
      name: "add an issue with a tracker and an assignee",
      steps: `${FILL_ISSUE}, select Feature in Tracker, select {{person}} in Assignee, click Create`,
      stored: ({ subject, person }) =>
        db.count(
          `issues join users u on u.id = assigned_to_id
           where subject = ? and tracker_id = 2 and firstname || ' ' || lastname = ?`,
          subject,
          person,
        ),
      good: [{ subject: "For Ann", person: "Ann Lee" }],
      refused: [{ subject: "For nobody", person: "Bob Stone" }],
    },
    {
      name: "add an issue with an attachment",
      files: FILES,
      steps: `${FILL_ISSUE}, upload {{file}} to css=input[type=file], click Create`,
      stored: ({ file }) => db.count("attachments where filename = ? and container_id is not null", file),
      good: [{ subject: "With notes", file: "notes (final).txt" }],
      refused: [{ subject: "With 6 MB", file: "big.bin", says: "exceeds the maximum allowed file size" }],
    },
    {
      name: "edit an issue",
      steps: "open /issues/{{id}}/edit, fill Estimated time with {{hours}}, select Resolved in Status, click Submit",
      stored: ({ id }) => db.count("issues where id = ? and estimated_hours = 1.5 and status_id = 3", id),
      good: [{ id: 5, hours: "1:30" }],
      refused: [
        { id: 6, hours: "-1:00", says: "Estimated time is invalid" },
        { id: 999, hours: "1:30", says: /404|doesn't exist/ },
      ],
    },
    {
      name: "add a note",
      steps: `open /issues/7, click link "Edit" #1, fill css=#issue_notes with {{note}}, click Submit`,
      stored: ({ note }) => db.count("journals where notes = ?", note),
      good: [{ note: "Failed again: *invalid* token, see #8 — 失敗" }],
    },
    {
      name: "edit an issue that was changed meanwhile",
      before: "open /issues/9/edit, fill Subject with {{subject}}",
      meanwhile: () => db.rows("update issues set lock_version = lock_version + 1 where id = 9"),
      steps: "click Submit",
      stored: issues,
      refused: [{ subject: "Second writer", says: "updated by an other user" }],
    },
    {
      name: "delete an issue",
      steps:
        "open /issues/{{id}}, click css=#content>.contextual:first-of-type>.drdn>.drdn-trigger, click Delete issue, accept the dialog",
      stored: ({ id }) => db.count("issues where id = ?", id) === 0,
      good: [{ id: 10 }],
      refused: [{ id: 998, says: /404|doesn't exist/ }],
    },
    {
      name: "watch an issue",
      steps: `open /issues/11, click link "Watch" #1`,
      stored: () => db.count("watchers where watchable_id = 11"),
      good: [{}],
    },
    {
      name: "relate two issues",
      steps:
        'open /issues/12, click css=#relations>.contextual>a, fill css=#relation_issue_to_id with {{to}}, click button "Add"',
      stored: ({ to }) => db.count("issue_relations where issue_from_id = 12 and issue_to_id = ?", to),
      good: [{ to: 13 }],
      refused: [{ to: 12, says: "Related issue is invalid" }],
    },
    {
      name: "log time",
      steps: `open /issues/14/time_entries/new, fill Hours with {{hours}}, fill Comment with {{comment}}
        select Design in Activity, click Create`,
      stored: ({ comment }) => db.count("time_entries where comments = ? and hours = 2.25", comment),
      good: [{ hours: "2:15", comment: "Call, then e-mail" }],
      refused: [{ hours: "-3", comment: "Negative", says: "Hours is invalid" }],
    },
    {
      name: "add a project",
      steps: "open /projects/new, fill Name with {{name}}, fill Identifier with {{id}}, click Create",
      stored: ({ name, id }) => db.count("projects where name = ? and identifier = ?", name, id),
      good: [{ name: "R&D / Köln", id: "rd-koeln" }],
      refused: [{ name: "Ops again", id: "ops", says: "Identifier has already been taken" }],
    },
    {
      name: "add a version",
      steps: `open /projects/ops/versions/new, fill Name with {{name}}, click Create`,
      stored: ({ name }) => db.count("versions where name = ?", name),
      good: [{ name: "1.0 β" }],
      refused: [{ name: "1.0 β", says: "Name has already been taken" }],
    },
    {
      name: "search",
      steps: "open /projects/ops, fill css=#q with {{text}}, press Enter, report the text",
      answered: ({ output }, { text }) =>
        output.includes(`Results (${db.count("issues where subject like ?", `%${text}%`)})`),
      good: [{ text: "Ticket" }, { text: "zeppelin" }],
    },
    {
      name: "save to a slow server",
      slow: 3500,
      steps: ADD_ISSUE,
      stored: issues,
      good: [{ subject: "Slow", due: "2027-03-12" }],
      refused: [{ subject: "Slow and early", due: "2027-01-01", says: TOO_EARLY }],
    },
    {
      name: "add ten issues in a batch",
      steps: ADD_ISSUE,
      stored: issues,
      rows: tenRows((n) => ({ subject: `Row ${n}; 50% done`, due: `2027-03-${10 + n}` }), {
        4: { due: "2026-12-31", says: TOO_EARLY },
      }),
    },
    {
      name: "add ten issues in a batch, four at once",
      steps: ADD_ISSUE,
      stored: issues,
      concurrency: 4,
      rows: tenRows((n) => ({ subject: `Parallel ${n}`, due: `2027-03-${10 + n}` }), {
        2: { due: "2026-12-31", says: TOO_EARLY },
        7: { due: "2026-12-30", says: TOO_EARLY },
      }),
    },
    {
      name: "watch an issue whose name starts another's",
      steps: `open /projects/ops/issues?set_filter=1&sort=id, click {{subject}}, click link "Watch" #1`,
      stored: ({ subject }) => db.count("watchers join issues i on i.id = watchable_id where subject = ?", subject),
      good: [{ subject: "Ticket 2" }],
      refused: [{ subject: "Ticket" }],
    },
    {
      name: "save after the session ended",
      login: "own",
      before: FILL_ISSUE,
      meanwhile: () => db.rows("delete from tokens where action = 'session'"),
      steps: "click Create",
      stored: issues,
      refused: [{ subject: "Too late", says: /signed out|session has expired|authenticity token/i }],
    },
  ],
} satisfies App;
