import { exportJob } from "../lib/export.ts";
import { type App, type Input, sqlite, tenRows } from "../lib/job.ts";

const db = sqlite("mlflow.db");

/** Its pages take a while to draw. */
const MODELS = "open /#/models, wait for Create Model";
const MODEL = "open /#/models/{{model}}, wait for Versions";
const EXPERIMENTS = "open /#/experiments, wait for churn";
const RUN = "open /#/experiments/1/runs, wait for run-130, click {{run}}, wait for About this run";
const MENU = "click Open header dropdown menu";
const FILL_MODEL = `${MODELS}, click Create Model, fill Model name with {{name}}`;
const ADD_MODEL = `${FILL_MODEL}, click button "Create"`;
const EXISTS = "already exists";

const models = ({ name }: Input) => db.count("registered_models where name = ?", name);

export default {
  // There is no login, but a first visit opens with an announcement.
  login: "open /#/models, wait for Try it now, click Try it now",
  data: () => db.dump("registered_models", "registered_model_tags", "experiments", "experiment_tags", "runs", "tags"),
  jobs: [
    exportJob({
      of: "the runs, which load a hundred at a time",
      steps: "open /#/experiments/1/runs, wait for run-130",
      records: () => db.rows(`select name as "Run Name" from runs where lifecycle_stage = 'active'`),
    }),
    exportJob({
      of: "the models",
      steps: `${MODELS}, wait for model-1`,
      records: () => db.rows("select name as Name from registered_models"),
    }),
    {
      name: "add a model",
      steps: ADD_MODEL,
      stored: models,
      good: [{ name: "Zoë's error model (v2)" }],
      refused: [
        { name: "model-7", says: EXISTS },
        { name: "", says: "Please input a name" },
      ],
    },
    {
      name: "delete a model",
      steps: `${MODEL}, ${MENU}, click Delete, click button "Delete"`,
      stored: ({ model }) => models({ name: model }) === 0,
      good: [{ model: "model-10" }],
    },
    {
      name: "describe a model",
      steps: `${MODEL}, click Edit, fill css=textarea with {{text}}, click Save`,
      stored: ({ text }) => db.count("registered_models where description = ?", text),
      good: [{ model: "model-11", text: "**Error** rate: 3% – failed twice" }],
    },
    {
      name: "describe a model that was deleted meanwhile",
      before: `${MODEL}, click Edit, fill css=textarea with {{text}}`,
      meanwhile: ({ model }) => db.rows("delete from registered_models where name = ?", model),
      steps: "click Save",
      stored: ({ text }) => db.count("registered_models where description = ?", text),
      refused: [{ model: "model-12", text: "Gone", says: "not found" }],
    },
    {
      name: "tag a model",
      steps: `${MODEL}, click Tags, fill tag name with {{key}}, fill tag value with {{value}}, click Add`,
      stored: ({ key, value }) => db.count("registered_model_tags where key = ? and value = ?", key, value),
      good: [{ model: "model-13", key: "owner", value: "Müller, Zoë" }],
      refused: [{ model: "model-14", key: "bad*key?", value: "1", says: /Invalid|Names may only/ }],
    },
    {
      name: "add an experiment",
      steps: `${EXPERIMENTS}, click Create, fill Experiment Name with {{name}}, click button "Create"`,
      stored: ({ name }) => db.count("experiments where name = ?", name),
      good: [{ name: "A/B test: 50% & up" }],
      refused: [{ name: "pricing", says: EXISTS }],
    },
    {
      name: "delete an experiment",
      steps: `${EXPERIMENTS}, check checkbox in {{name}}, click Delete, click button "Delete"`,
      stored: ({ name }) => db.count("experiments where name = ? and lifecycle_stage = 'deleted'", name),
      good: [{ name: "scratch" }],
      refused: [{ name: "price" }],
    },
    {
      name: "tag an experiment",
      steps: `${EXPERIMENTS}, click button "Edit tags" in {{name}}, fill Key with {{key}}, press Enter
        fill Value with {{value}}, click button "Add tag", click Save tags`,
      stored: ({ key, value }) => db.count("experiment_tags where key = ? and value = ?", key, value),
      good: [{ name: "pricing", key: "team", value: "R&D" }],
    },
    {
      name: "rename a run",
      steps: `${RUN}, ${MENU}, click Rename, fill New run name with {{name}}, click Save`,
      stored: ({ name }) => db.count("runs where name = ?", name),
      good: [{ run: "run-129", name: "best so far ✓" }],
      refused: [{ run: "run-128", name: "", says: "Please input a new name" }],
    },
    {
      name: "delete a run",
      steps: `${RUN}, ${MENU}, click Delete, click Delete selected`,
      stored: ({ run }) => db.count("runs where name = ? and lifecycle_stage = 'deleted'", run),
      good: [{ run: "run-127" }],
      refused: [{ run: "run-131" }],
    },
    {
      name: "add a prompt",
      steps: `open /#/prompts, wait for Create prompt, click button "Create prompt" #1, fill Name with {{name}}
        fill textbox "Prompt" with {{text}}, click button "Create"`,
      stored: ({ name }) => db.count("model_versions where name = ?", name),
      good: [{ name: "greeting.v1", text: "Say hello, then stop." }],
      refused: [
        { name: "model-20", text: "Taken by a model", says: "already taken by a registered model" },
        { name: "two words", text: "Bad name", says: "Only alphanumeric characters" },
      ],
    },
    {
      name: "search for models",
      steps: `${MODELS}, fill css=[data-testid=model-search-input] with {{text}}, press Enter, report the text`,
      answered: ({ output }, { finds }) => Bun.deepEquals(output.match(/model-\d+/g), finds),
      good: [
        { text: "l-33", finds: ["model-33"] },
        { text: "zeppelin", finds: null },
      ],
    },
    {
      name: "save to a slow server",
      slow: 3500,
      steps: ADD_MODEL,
      stored: models,
      good: [{ name: "slow" }],
    },
    {
      name: "save while the server is down",
      before: FILL_MODEL,
      offline: true,
      steps: `click button "Create"`,
      stored: models,
      refused: [{ name: "offline" }],
    },
    {
      name: "delete a model whose name starts another's",
      steps: `${MODELS}, click {{model}}, wait for Versions, ${MENU}, click Delete, click button "Delete"`,
      stored: ({ model }) => models({ name: model }) === 0,
      good: [{ model: "model-2" }],
      refused: [{ model: "model" }],
    },
    {
      name: "add ten models in a batch",
      steps: ADD_MODEL,
      stored: models,
      rows: tenRows((n) => ({ name: `modèle ${n}` }), { 9: { name: "model-9", says: EXISTS } }),
    },
  ],
} satisfies App;
