import { exportJob } from "../lib/export.ts";
import { type App, PASSWORD, tenRows } from "../lib/job.ts";
import { mariadb } from "../lib/mariadb.ts";

const db = mariadb("ttrss");

const LOG_IN = "open /, fill Login with {{user}}, fill Password with {{password}}, click Log in";
const PREFERENCES = "open /prefs.php";
const USERS = `${PREFERENCES}, click Users`;
const LABELS = `${PREFERENCES}, click Labels`;

export default {
  login: `${LOG_IN.replace("{{user}}", "admin").replace("{{password}}", PASSWORD)}, wait for Starred articles`,
  data: () =>
    db.sql(`select login, email, full_name, access_level from ttrss_users; select * from ttrss_labels2;
      select title, feed_url, update_interval from ttrss_feeds`),
  jobs: [
    exportJob({
      of: "the users",
      steps: USERS,
      records: () =>
        db
          .sql("select login from ttrss_users")
          .split("\n")
          .map((login) => ({ login })),
      // An icon's ligature, "person", stands before each login.
      pattern: /(?:^|\|)(?:person\s*)?(?<login>[^|]+)\|(?:User|Power User|Administrator)\|/,
    }),
    {
      name: "log in",
      login: "none",
      steps: `${LOG_IN}, report the text`,
      answered: ({ output }) => output.includes("Starred articles"),
      good: [{ user: "bob", password: PASSWORD }],
      refused: [{ user: "bob", password: "wrong", says: "Incorrect username or password" }],
    },
    {
      name: "create a label",
      steps: `${LABELS}, click Create label, accept the dialog with {{caption}}`,
      stored: ({ caption }) => db.count("ttrss_labels2 where caption = ?", caption),
      good: [{ caption: `Error: "Größe" & 株式会社` }],
      // A duplicate is left out: the server answers as it does for a new label, and the page shows no error.
    },
    {
      name: "change the personal data",
      steps: `${PREFERENCES}, click "Personal data / Authentication", fill Full name with {{name}}
        fill E-mail with {{email}}, click Save data`,
      stored: ({ name, email }) => db.count("ttrss_users where id = 1 and full_name = ? and email = ?", name, email),
      good: [{ name: "Zoë O'Brien & Søn", email: "zoe+feeds@shop.example" }],
      refused: [{ name: "No Address", email: "" }],
    },
    {
      name: "edit a user whose name starts another's",
      steps: `${USERS}, click {{user}}, fill E-mail with {{email}}, select {{level}} in Access level, click Save`,
      stored: ({ user, email }) =>
        db.count("ttrss_users where login = ? and email = ? and access_level = 5", user, email),
      good: [{ user: "bob", email: "o'brien+bob@shop.example", level: "Power User" }],
      refused: [{ user: "bobby", email: "bobby@shop.example", level: "Owner" }],
    },
    {
      name: "delete a user whose name starts another's",
      steps: `${USERS}, check checkbox in {{user}}, click Remove, accept the dialog`,
      stored: ({ user }) => db.count("ttrss_users where login = ?", user) === 0,
      good: [{ user: "carl" }],
      // Deleting admin is left out: the server answers as it does for any user, and the page shows no error.
      refused: [{ user: "car" }],
    },
    {
      name: "add ten users in a batch",
      steps: `${USERS}, click Create user, accept the dialog with {{user}}, accept the dialog`,
      stored: ({ user }) => db.count("ttrss_users where login = ?", user),
      rows: tenRows((n) => ({ user: `zoë.o'brien-${n}` }), {
        3: { user: "bobby", says: "already exists" },
        8: { user: "carla", says: "already exists" },
      }),
    },
  ],
} satisfies App;
