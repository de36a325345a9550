import { type App, DIR, type Input, PASSWORD, tenRows } from "../lib/job.ts";

/** Bookmarks are stored as PHP objects, so PHP reads them. */
const bookmarks = (): Promise<Input[]> => Bun.$`php ${import.meta.dir}/read.php`.cwd(DIR).json();
const count = async (fields: Input) => (await bookmarks()).filter((item) => Bun.deepMatch(fields, item)).length;
const settings = () => Bun.file(`${DIR}/data/config.json.php`).text();

const LOG_IN = `open /login, fill Username with {{user}}, fill Password with {{password}}, click button "Login"`;
const SEARCH = "open /, fill Search text with {{title}}, press Enter";

export default {
  login: LOG_IN.replace("{{user}}", "admin").replace("{{password}}", PASSWORD),
  data: async () => [await bookmarks(), await settings()],
  jobs: [
    {
      name: "log in",
      login: "none",
      steps: `${LOG_IN}, report the text`,
      answered: ({ output }) => output.includes("Tools"),
      good: [{ user: "admin", password: PASSWORD }],
      refused: [{ user: "admin", password: "wrong", says: "Wrong login/password" }],
    },
    {
      name: "search the bookmarks",
      steps: `${SEARCH}, report the text`,
      answered: ({ output }, { found }) => output.includes(found) && !output.includes("Till 30 manual"),
      good: [{ title: "Søn", found: "O'Brien & Søn <b>" }],
    },
    {
      name: "write a private note",
      steps: `open /, click link "Shaare", click Add link, fill Title with {{title}}, fill Description with {{text}}
        fill Tags with {{tags}}, check Private, click Save`,
      stored: ({ title, text, tags }) => count({ title, description: text, tags, private: true }),
      good: [
        { title: `Error: "Größe" <b> is invalid & 株式会社`, text: "**Warning:** 3 < 4 failed.", tags: "märz q&a" },
      ],
    },
    {
      name: "edit a bookmark whose title starts another's",
      steps: `open /, click link "Edit" in {{title}}, fill Description with {{text}}, click Apply Changes`,
      stored: ({ title, text }) => count({ title, description: text }),
      good: [{ title: "Prices", text: "O'Brien's <list>: 5 € & up" }],
      refused: [{ title: "Price list", text: "Never saved" }],
    },
    {
      name: "rename a tag whose name starts another's",
      steps: `open /, click Tools, click Manage tags, fill Tag with {{from}}, fill New name with {{to}}, click Rename tag`,
      stored: ({ to }) => count({ tags: to }),
      good: [{ from: "büro", to: "Søn's&co" }],
      refused: [
        { from: "tills", to: "", says: "Invalid tags provided" },
        { from: "bür", to: "nothing", says: "renamed in 0 bookmark" },
      ],
    },
    {
      name: "delete a bookmark whose title starts another's",
      steps: `open /, click link "Delete" in {{title}}, accept the dialog`,
      stored: async ({ title }) => (await count({ title })) === 0,
      good: [{ title: "Depot" }],
      refused: [{ title: "Depo" }],
    },
    {
      name: "describe ten bookmarks in a batch",
      steps: `${SEARCH}, click link "Edit" in {{title}}, fill Description with {{text}}, check Private
        click Apply Changes`,
      stored: ({ title, text }) => count({ title, description: text, private: true }),
      rows: tenRows((n) => ({ title: `Till ${n} manual`, text: `Zoë's "copy", <no. ${n}> & spare` }), {
        3: { title: "Till 99 manual", refused: true },
        8: { title: "Till 8 handbook", refused: true },
      }),
    },
    {
      name: "change the tags' separator",
      steps: "open /, click Tools, click Manage tags, fill New separator with {{separator}}, click Save",
      stored: async ({ separator }) => (await settings()).includes(`"tags_separator": "${separator}"`),
      good: [{ separator: ";" }],
      refused: [
        { separator: "*", says: "reserved" },
        { separator: "::", says: "must be a single character" },
      ],
    },
  ],
} satisfies App;
