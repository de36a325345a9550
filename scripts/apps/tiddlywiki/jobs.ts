import { readFileSync } from "node:fs";
import { exportJob } from "../lib/export.ts";
import { type App, DIR, type Input, PORT, tenRows } from "../lib/job.ts";

async function tiddler(title: string): Promise<Input | undefined> {
  const reply = await fetch(`http://127.0.0.1:${PORT}/recipes/default/tiddlers/${encodeURIComponent(title)}`);
  return reply.ok ? reply.json() : undefined;
}
const hasText = async ({ title, text }: Input) => (await tiddler(title))?.text === text;

const TITLE = "css=.tc-titlebar.tc-edit-texteditor";
const EDIT = "open /#{{title}}, click Edit this tiddler";
const FILL_TEXT = "fill Type the text for this tiddler with {{text}}";
const CONFIRM = "click Confirm changes to this tiddler";
const ADD = `open /, click new tiddler, fill ${TITLE} with {{title}}, ${FILL_TEXT}, ${CONFIRM}`;

export default {
  jobs: [
    exportJob({
      of: "all titles",
      steps: "open /#%24%3A/core/ui/MoreSideBar/All",
      records: async () => {
        const all = (await (await fetch(`http://127.0.0.1:${PORT}/recipes/default/tiddlers.json`)).json()) as Input[];
        return all.map(({ title }) => ({ title }));
      },
      pattern: /^(?<title>[^|]*)/,
    }),
    {
      name: "add a tiddler",
      steps: ADD,
      stored: hasText,
      good: [
        { title: `O'Brien & Søn, "Ltd" 2/3`, text: "''Bold'' <b>, 株式会社 🚚" },
        { title: "Error: saving failed", text: "@@color:red;Invalid values are not allowed@@" },
      ],
      refused: [{ title: "Depot (2)", text: "Again", says: "overwrite" }],
    },
    {
      name: "edit a tiddler",
      steps: `${EDIT}, ${FILL_TEXT}, ${CONFIRM}`,
      stored: hasText,
      good: [{ title: "Zoë Müller", text: "Moved to [[Depot]], 3rd floor" }],
    },
    {
      name: "leave a draft to the autosave",
      steps: `${EDIT}, ${FILL_TEXT}`,
      stored: ({ title, text }) => hasText({ title: `Draft of '${title}'`, text }),
      good: [{ title: "Minutes", text: "Half a thought" }],
    },
    {
      name: "rename a tiddler",
      steps: `${EDIT}, fill ${TITLE} with {{to}}, ${CONFIRM}`,
      stored: async ({ title, to }) => !(await tiddler(title)) && hasText({ title: to, text: `About ${title}.` }),
      good: [{ title: "Plan", to: "Plan – März 2027" }],
      refused: [{ title: "Notice 1", to: "Notice 10", says: "overwrite" }],
    },
    {
      name: "tag a tiddler",
      steps: `${EDIT}, fill tag name with {{tag}}, press Enter, ${CONFIRM}`,
      stored: async ({ title, tag }) => (await tiddler(title))?.tags.includes(`[[${tag}]]`),
      good: [{ title: "Depot", tag: "Office hours" }],
    },
    {
      name: "delete a tiddler",
      steps: "open /#{{title}}, click more, click Delete this tiddler, accept the dialog",
      stored: async ({ title }) => !(await tiddler(title)),
      good: [{ title: "Scrap" }],
    },
    {
      name: "edit two tiddlers, with a reload between",
      steps: `${EDIT}, ${FILL_TEXT}, ${CONFIRM}, open /?again#{{second}}, click Edit this tiddler, ${FILL_TEXT}, ${CONFIRM}`,
      stored: async ({ title, second, text }) => (await hasText({ title, text })) && hasText({ title: second, text }),
      good: [{ title: "Notice 2", second: "Notice 20", text: "Withdrawn" }],
    },
    {
      name: "add a tiddler on a slow server",
      slow: 1500,
      steps: ADD,
      stored: hasText,
      good: [{ title: "Slow & Steady", text: "Wins" }],
    },
    {
      name: "add ten tiddlers in a batch",
      steps: ADD,
      stored: hasText,
      rows: tenRows((n) => ({ title: `Row ${n}`, text: `Line ${n}, "quoted"` }), {
        5: { title: "Notice 5", says: "overwrite" },
      }),
    },
    {
      name: "edit a tiddler whose name starts another's",
      steps: `open /, click More, click All, click {{title}}, click "Edit this tiddler" in {{title}}
        ${FILL_TEXT}, ${CONFIRM}`,
      stored: hasText,
      good: [{ title: "Notice 4", text: "The short one" }],
      refused: [{ title: "Notice", text: "None" }],
    },
    {
      name: "set the wiki's title",
      steps: 'open /, click control panel, fill textbox in "Title of this TiddlyWiki" with {{text}}',
      stored: ({ text }) => hasText({ title: "$:/SiteTitle", text }),
      good: [{ text: "Büro & 倉庫" }],
    },
    {
      // This stays last, since nothing starts the server again.
      name: "save after the server stopped",
      before: `${EDIT}, ${FILL_TEXT}`,
      meanwhile: () => process.kill(Number(readFileSync(`${DIR}/server.pid`, "utf8")), "SIGKILL"),
      steps: CONFIRM,
      stored: ({ title, text }) => readFileSync(`${DIR}/wiki/tiddlers/${title}.tid`, "utf8").includes(text),
      refused: [{ title: "Notice 3", text: "Too late" }],
    },
  ],
} satisfies App;
