import { exportJob } from "../lib/export.ts";
import { type App, type Input, PASSWORD, PORT, sqlite, tenRows } from "../lib/job.ts";

const db = sqlite("data/gitea.db");

const LOG_IN = `open /user/login, fill Username or Email Address with {{user}}, fill Password with {{password}}
  click button "Sign In"`;
const ADD_REPOSITORY = `open /repo/create, fill Repository Name with {{name}}, fill Description with {{about}}
  click Create Repository`;
const FILL_COMMENT = "open /ann/depot/issues/{{issue}}, fill Leave a comment with {{text}}";

const repositories = ({ name, about }: Input) => db.count("repository where name = ? and description = ?", name, about);
const comments = ({ text }: Input) => db.count("comment where content = ?", text);

export default {
  login: LOG_IN.replace("{{user}}", "ann").replace("{{password}}", PASSWORD),
  data: () => [
    db.rows("select name from repository"),
    db.rows("select name, commit_id from branch"),
    db.dump("issue", "comment", "label", "issue_label", "collaboration"),
  ],
  jobs: [
    exportJob({
      of: "the open issues",
      steps: "open /ann/depot/issues",
      records: () => db.rows(`select name, '#' || "index" as number from issue where not is_closed`),
      pattern: /(?<name>[^|]*)\|(?<number>#\d+) opened/,
    }),
    exportJob({
      of: "the users",
      steps: "open /-/admin/users",
      records: () => db.rows(`select id as ID, email as "Email Address" from user`),
    }),
    {
      name: "log in",
      login: "none",
      steps: `${LOG_IN}, report the title`,
      answered: ({ output }, { user }) => output.includes(`${user} - Dashboard`),
      good: [{ user: "bob", password: PASSWORD }],
      refused: [{ user: "bob", password: "wrong", says: "Username or password is incorrect" }],
    },
    {
      name: "open an issue",
      steps: `open /ann/depot/issues/new, fill Title with {{title}}, fill Leave a comment with {{text}}
        click Create Issue`,
      stored: ({ title, text }) => db.count("issue where name = ? and content = ?", title, text),
      good: [
        { title: `O'Brien's "export" <b> fails & 株式会社`, text: "See #3, and `a < b` 🚚" },
        { title: "Error: could not save", text: "> [!CAUTION] Invalid input is not allowed" },
      ],
      refused: [{ title: "   ", text: "No title", says: "cannot be empty" }],
    },
    {
      name: "close an issue",
      steps: "open /ann/depot/issues/{{issue}}, click Close Issue",
      stored: ({ issue }) => db.count("issue where `index` = ? and is_closed", issue),
      good: [{ issue: 4 }],
      refused: [{ issue: 5, says: "You need to close all issues" }],
    },
    {
      name: "label an issue",
      steps: `open /ann/depot/issues/{{issue}}, select {{label}} in css=[data-update-url*=labels]>.dropdown`,
      stored: ({ label }) => db.count("issue_label join label on label.id = label_id where name = ?", label),
      good: [{ issue: 7, label: "Depot" }],
      refused: [{ issue: 8, label: "urgent" }],
    },
    {
      name: "add a label",
      steps: `open /ann/depot/labels, click New Label, fill Name with {{name}}, fill Color with {{color}}
        click Description, click Save`,
      stored: ({ name }) => db.count("label where name = ?", name),
      good: [{ name: "won't fix / später", color: "#00aabb" }],
      refused: [{ name: "teal", color: "teal" }],
    },
    {
      name: "add a collaborator",
      steps: `open /ann/depot/settings/collaboration, fill "Search users…" with {{user}}, click Add Collaborator`,
      stored: ({ user }) => db.count("collaboration join user on user.id = user_id where name = ?", user),
      good: [{ user: "bob" }],
      refused: [{ user: "nobody", says: "does not exist" }],
    },
    {
      name: "create a branch",
      steps: `open /ann/depot/branches, click "Create new branch from \\"main\\""
        fill Branch Name with {{name}}, click Confirm`,
      stored: ({ name }) => db.count("branch where repo_id = 1 and name = ?", name),
      good: [{ name: "fix/größe-2" }],
      refused: [
        { name: "main", says: "already exists" },
        { name: "two..dots", says: "well-formed Git reference name" },
      ],
    },
    {
      name: "commit a file",
      steps: `open /ann/depot/_new/main/, fill "Name your file…" with {{file}}, fill Editor content with {{text}}
        click button "Commit Changes"`,
      stored: async ({ file, text }) =>
        (await (await fetch(`http://127.0.0.1:${PORT}/ann/depot/raw/branch/main/${file}`)).text()) === text,
      good: [{ file: "März notes.md", text: `if (a < b) { say("hi") }` }],
      refused: [{ file: "README.md", text: "Again", says: "already exists" }],
    },
    {
      name: "delete a repository",
      steps: `open /ann/{{name}}/settings, click Delete This Repository, fill Repository Name with {{typed}}
        click Delete Repository`,
      stored: ({ name }) => db.count("repository where name = ?", name) === 0,
      good: [{ name: "scrap", typed: "scrap" }],
      refused: [{ name: "depot-2", typed: "depot", says: "is incorrect" }],
    },
    {
      name: "comment on a slow server",
      slow: 3500,
      steps: `${FILL_COMMENT}, click button "Comment"`,
      stored: comments,
      good: [{ issue: 9, text: "Slow & steady, @bob" }],
    },
    {
      name: "create ten repositories in a batch",
      steps: ADD_REPOSITORY,
      stored: repositories,
      rows: tenRows((n) => ({ name: `row-${n}.x`, about: `Row ${n}, "quoted"` }), {
        3: { name: "depot", says: "already used" },
        9: { name: "DEPOT-2", says: "already used" },
      }),
    },
    {
      name: "by names: describe a label whose name starts another's",
      steps: 'open /ann/depot/labels, click link "Edit" in {{name}}, fill Description with Leeds, click Save',
      stored: ({ name }) =>
        db.count("label where name like ? and description = 'Leeds'", name === "Depot" ? name : "%"),
      good: [{ name: "Depot" }],
      refused: [{ name: "Dep" }],
    },
    {
      name: "by names: label an issue",
      steps: "open /ann/depot/issues/11, select bug in Labels",
      stored: () => db.count("issue_label join label on label.id = label_id where name = 'bug'"),
      good: [{}],
    },
    {
      name: "by names: assign an issue",
      steps: "open /ann/depot/issues/12, select ann in Assignees",
      stored: () => db.count("issue_assignees"),
      good: [{}],
    },
    {
      name: "by names: add a milestone",
      steps: `open /ann/depot/milestones, click New Milestone, fill Title with Spring
        fill Due Date with 2031-02-03, click Create Milestone`,
      stored: () => db.count("milestone where name = 'Spring' and date(deadline_unix, 'unixepoch') = '2031-02-03'"),
      good: [{}],
    },
    {
      name: "by names: create a private repository with a licence",
      steps: `open /repo/create, fill Repository Name with licensed, check Make repository private
        select MIT in License, click Create Repository`,
      stored: () => db.count("repository where name = 'licensed' and is_private and not is_empty"),
      good: [{}],
    },
    {
      name: "by names: close a checked issue",
      steps: 'open /ann/depot/issues, check checkbox in "Ticket 44", click Close',
      stored: () => db.count("issue where name = 'Ticket 44' and is_closed"),
      good: [{}],
    },
    {
      name: "comment after the session ended",
      login: "own",
      before: FILL_COMMENT,
      meanwhile: () => db.rows("delete from session"),
      steps: 'click button "Comment"',
      stored: comments,
      refused: [{ issue: 10, text: "Too late", says: /signed out|CSRF/ }],
    },
  ],
} satisfies App;
