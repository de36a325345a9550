import type { VNode } from "preact";
import { useState } from "preact/hooks";
import type { Overview } from "../../api/console/wire.ts";
import { loadProfiles } from "../lib/api.ts";
import { useLoaded } from "../lib/hooks.ts";
import { Composer } from "./composer.tsx";
import { ErrorMessage } from "./widgets.tsx";

const STEP_EXAMPLES = [
  "open example.com and report the title",
  "open example.com, then report the links and take a screenshot",
];
const MODEL_EXAMPLES = ["What is example.com for? Quote the page.", "Save example.com as a PDF and list its links."];

function guideFor({ model, scripted, mode }: Overview): { runner: string; examples: string[] } {
  if (scripted) return { runner: "The operator's script runs every task on this server.", examples: [] };
  if (mode === "tools") return { runner: "This server has no browser, only the operator's tools.", examples: [] };
  if (model)
    return { runner: `${model} drives the browser. Say what you want in your own words.`, examples: MODEL_EXAMPLES };
  return {
    runner:
      "No model is set, so write plain steps: open, click, fill, select, press, wait for, report, take a screenshot.",
    examples: STEP_EXAMPLES,
  };
}

export function NewTask({ overview, page, ...initial }: { overview: Overview; page: string; profile?: string }): VNode {
  const [profile, setProfile] = useState(initial.profile ?? "");
  const [keepsScreenshots, setKeepsScreenshots] = useState(false);
  const [writes, setWrites] = useState<"ask" | "deny">();
  const [rows, setRows] = useState<File>();
  const [batch, setBatch] = useState<{ login?: string; concurrency?: number }>({});
  const { value: own = [], error } = useLoaded(loadProfiles);
  const logins = new Set([...own.map(({ name }) => name), ...overview.offeredProfiles, ...(profile ? [profile] : [])]);
  const [example, setExample] = useState<string>();
  const { runner, examples } = guideFor(overview);
  return (
    <main class="centered">
      <div class="new-task stack">
        <h1>What should {overview.name} do?</h1>
        <p class="muted">{runner}</p>
        <Composer
          key={example}
          label="Task"
          placeholder="Describe a task"
          action="Send"
          initialText={example}
          focusOn={page}
          to={{
            writes,
            profile: profile || undefined,
            trace: keepsScreenshots ? "steps" : undefined,
            ...(rows && batch),
          }}
          rows={rows}
        />
        {overview.mode !== "tools" && (
          <div class="row options">
            <label class="row">
              Login
              <select value={profile} onChange={(event) => setProfile(event.currentTarget.value)}>
                <option value="">
                  {overview.defaultProfile ? `The default (${overview.defaultProfile})` : "None"}
                </option>
                {[...logins].map((name) => (
                  <option key={name}>{name}</option>
                ))}
              </select>
            </label>
            <label class="row">
              Writes
              <select onChange={({ currentTarget }) => setWrites((currentTarget.value as typeof writes) || undefined)}>
                <option value="">The default</option>
                <option value="ask">Ask me first</option>
                <option value="deny">Dry run</option>
              </select>
            </label>
            <label class="row">
              <input type="checkbox" onChange={(event) => setKeepsScreenshots(event.currentTarget.checked)} />
              Keep a screenshot of each step
            </label>
          </div>
        )}
        <div class="row options">
          <label class="row">
            For each row of
            <input
              type="file"
              accept=".csv,.tsv,.xlsx,.json"
              onChange={(event) => setRows(event.currentTarget.files?.[0])}
            />
          </label>
          {rows && (
            <>
              <label class="row">
                Rows at once
                <input
                  type="number"
                  min={1}
                  max={99}
                  placeholder="1"
                  onInput={(event) =>
                    setBatch({ ...batch, concurrency: event.currentTarget.valueAsNumber || undefined })
                  }
                />
              </label>
              <input
                type="text"
                class="login-steps"
                aria-label="Steps that sign in"
                placeholder="Steps that sign in, if the site needs them"
                onInput={(event) => setBatch({ ...batch, login: event.currentTarget.value.trim() || undefined })}
              />
              <p class="muted">
                In the task, {"{{Name}}"} stands for the column Name. A tool's or a flow's name also works.
              </p>
            </>
          )}
        </div>
        <ErrorMessage text={error} />
        <p class="muted small">
          <kbd>Enter</kbd> sends. <kbd>Shift</kbd> <kbd>Enter</kbd> starts a new line.
        </p>
        <div class="examples stack">
          {examples.map((text) => (
            <button key={text} type="button" onClick={() => setExample(text)}>
              {text}
            </button>
          ))}
        </div>
      </div>
    </main>
  );
}
