import { exportJob } from "../lib/export.ts";
import { type App, type Input, sqlite, tenRows } from "../lib/job.ts";

const db = sqlite("prefect.db");

// Prefect's icon buttons have no names, so these steps find them by their place.
const ADD_VARIABLE = `open /variables, click css=.page-heading button, fill textbox "Name" with {{name}}
  fill textbox "Value" with {{value}}, click Create`;
const EDIT_VARIABLE = `open /variables, click button "p" in {{name}}, click Edit, fill textbox "Value" with {{value}}`;

const variables = ({ name, value }: Input) =>
  db.rows("select value from variable where name = ?", name).some((row) => String(row.value) === value);

export default {
  data: () => db.dump("variable", "concurrency_limit_v2", "work_pool", "work_queue", "block_document"),
  jobs: [
    exportJob({
      of: "the variables",
      steps: "open /variables",
      records: () => db.rows("select name as Name, value as Value from variable"),
    }),
    {
      name: "add a variable",
      steps: ADD_VARIABLE,
      stored: variables,
      good: [{ name: "error_text", value: `"Error: O'Brien & Co <b> failed"` }],
      refused: [
        { name: "depot", value: "2", says: /already exists|Failed to create/ },
        { name: "broken", value: "{a: 1", says: "JSON" },
      ],
    },
    {
      name: "change a variable",
      steps: `${EDIT_VARIABLE}, click Save`,
      stored: variables,
      good: [{ name: "depot", value: "-1200.5" }],
      refused: [{ name: "budget", value: "1,5", says: "JSON" }],
    },
    {
      name: "change a variable that was deleted meanwhile",
      before: EDIT_VARIABLE,
      meanwhile: ({ name }) => db.rows("delete from variable where name = ?", name),
      steps: "click Save",
      stored: variables,
      refused: [{ name: "limit_1", value: "7", says: /not found|Failed to/i }],
    },
    {
      name: "add a concurrency limit",
      steps: `open /concurrency-limits, click button "p" in "Global Concurrency Limits", fill textbox "Name" with {{name}}
        fill Concurrency Limit with {{limit}}, click Create`,
      stored: ({ name, limit }) => db.count("concurrency_limit_v2 where name = ? and `limit` = ?", name, limit),
      good: [{ name: "Zoë's queue, 株式会社", limit: 5 }],
      refused: [
        { name: "Depot", limit: 9, says: /conflict|Failed to create/ },
        { name: "in/out", limit: 9, says: /invalid|should match|Failed to create/i },
      ],
    },
    {
      name: "switch a concurrency limit off",
      steps: "open /concurrency-limits, uncheck switch in {{name}}",
      stored: ({ name }) => db.count("concurrency_limit_v2 where name = ? and not active", name),
      good: [{ name: "Depot (2)" }],
      refused: [{ name: "Dep" }],
    },
    {
      name: "delete a concurrency limit",
      steps: `open /concurrency-limits, click button "p" in {{name}}, click Delete, click Delete`,
      stored: ({ name }) => db.count("concurrency_limit_v2 where name = ?", name) === 0,
      good: [{ name: "Scrap" }],
    },
    {
      name: "edit a work pool",
      steps: `open /work-pools/work-pool/{{name}}/edit, fill "Description (Optional)" with {{about}}
        fill "Flow Run Concurrency (Optional)" with {{limit}}, click Save`,
      stored: ({ name, about }) => db.count("work_pool where name = ? and description = ?", name, about),
      good: [{ name: "Depot (2)", about: `Failed runs & "retries" 🚚`, limit: 4 }],
      refused: [{ name: "Depot", about: "Negative", limit: -1 }],
    },
    {
      name: "add a work queue",
      steps: "open /work-pools/work-pool/Depot%20(2)/queue/create, fill Name with {{name}}, click Create",
      stored: ({ name }) => db.count("work_queue where name = ?", name),
      good: [{ name: "night shift (Süd)" }],
      refused: [
        { name: "default", says: /already exists|Failed to create/ },
        { name: "", says: "Name is not valid" },
      ],
    },
    {
      name: "add a secret block",
      steps:
        "open /blocks/catalog/secret/create, fill Block Name with {{name}}, fill css=form textarea with {{value}}, click Create",
      stored: ({ name }) => db.count("block_document where name = ?", name),
      good: [{ name: "mail-key-2", value: `p&ss, "wörd"` }],
      refused: [{ name: "Mail Key", value: "x", says: "lowercase" }],
    },
    {
      name: "add a variable on a slow server",
      slow: 2000,
      steps: ADD_VARIABLE,
      stored: variables,
      good: [{ name: "slow", value: "12" }],
    },
    {
      name: "by names: edit a work pool whose name starts another's",
      steps: `open /work-pools, click {{name}}, click Work Queues, click button "p" in "1 Work Queue", fill Name with early, click Create`,
      stored: ({ name }) =>
        db.count("work_queue q join work_pool p on p.id = work_pool_id where q.name = 'early' and p.name = ?", name),
      good: [{ name: "Depot" }],
    },
    {
      name: "by names: add a variable with a tag",
      steps: `open /variables, click button "p" in "Variables", fill Name with tagged, fill Value with 3
        select red in Tags, click Create`,
      stored: () => db.count("variable where name = 'tagged' and tags like '%red%'"),
      good: [{}],
    },
    {
      name: "by names: delete a checked variable",
      steps: `open /variables, check checkbox in {{name}}, click button "p" in "1 selected", click Delete`,
      stored: ({ name }) => db.count("variable where name = ?", name) === 0,
      good: [{ name: "limit_10" }],
    },
    {
      name: "by names: create a work pool",
      steps: "open /work-pools/create, click Process, fill Name with Forge, click Next, click Create",
      stored: () => db.count("work_pool where name = 'Forge' and type = 'process'"),
      good: [{}],
    },
    {
      name: "by names: add a secret block",
      steps: `open /blocks/catalog/secret/create, fill Block Name with by-name, fill textbox in "Value" with 7, click Create`,
      stored: () => db.count("block_document where name = 'by-name'"),
      good: [{}],
    },
    {
      name: "by names: pause a work pool",
      steps: "open /work-pools, uncheck switch in Scrap",
      stored: () => db.count("work_pool where name = 'Scrap' and is_paused"),
      good: [{}],
    },
    {
      name: "add ten variables in a batch",
      steps: ADD_VARIABLE,
      stored: variables,
      rows: tenRows((n) => ({ name: `row_${n}`, value: `${n}00` }), {
        3: { name: "depot_2", says: /already exists|Failed to create/ },
        8: { value: "eight", says: "JSON" },
      }),
    },
  ],
} satisfies App;
