import { mkdirSync } from "node:fs";
import { join } from "node:path";
import { EventSourceParserStream } from "eventsource-parser/stream";

/** The fields of `GET /tasks/:id` that are judged. */
export interface Task {
  id: string;
  status: string;
  output?: string;
  error?: string;
  effect?: string;
  question_id?: string;
  approval?: { fields?: Record<string, string> };
  receipt?: { fields?: Record<string, string>; sent?: boolean }[];
}

export interface Errand {
  fetch(path: string, init?: RequestInit): Promise<Response>;
  /** Submits a task and waits for its end. A request that is refused outright has the status `invalid`. */
  run(request: object, approve?: (task: Task) => Promise<unknown>): Promise<Task>;
  kill(): Promise<unknown>;
}

/** What Errand needs to work on an application, without the variables' ERRAND_ prefix. */
const SETTINGS = {
  HTTP_ADDR: "127.0.0.1:0",
  POLICY_DOMAIN_ALLOWLIST: "127.0.0.1",
  POLICY_ALLOW_UPLOAD: "1",
  CONCURRENCY: "8",
  WALL_CLOCK_SECS: "120",
  TOOLS: join(import.meta.dir, "steps-tool.js"),
};

/** Starts `errand serve`, with its data and log in `dir`. */
export async function startErrand(command: string[], dir: string, more: object = {}): Promise<Errand> {
  const temp = join(dir, "tmp");
  mkdirSync(temp, { recursive: true });
  const { PATH, ERRAND_BROWSER_BIN, ERRAND_BROWSER_NO_SANDBOX } = process.env;
  const settings = Object.entries({ ...SETTINGS, DATA_DIR: join(dir, "data"), ...more });
  const log = join(dir, "errand.log");
  await Bun.write(log, "");
  const child = Bun.spawn([...command, "serve"], {
    cwd: dir,
    env: {
      ...{ PATH, ERRAND_BROWSER_BIN, ERRAND_BROWSER_NO_SANDBOX, HOME: dir, TMPDIR: temp },
      ...Object.fromEntries(settings.map(([name, value]) => [`ERRAND_${name}`, value])),
    },
    stderr: Bun.file(log),
  });
  process.on("exit", () => child.kill());
  const url = await listeningUrl(log, child);
  const request: Errand["fetch"] = (path, init) => fetch(url + path, init);
  return {
    fetch: request,
    kill() {
      child.kill("SIGKILL");
      return child.exited;
    },
    async run(body, approve) {
      const headers = { "content-type": "application/json" };
      const { id, error } = await (
        await request("/tasks", { method: "POST", headers, body: JSON.stringify(body) })
      ).json();
      if (error) return { id: "", status: "invalid", error: error.message };
      // The stream ends with the task.
      const events = (await request(`/tasks/${id}/events`)).body?.pipeThrough(new TextDecoderStream());
      for await (const { event, data } of events?.pipeThrough(new EventSourceParserStream()) ?? []) {
        const task: Task | undefined = event === "status" ? JSON.parse(data) : undefined;
        if (!task?.approval) continue;
        const answer = { approve: (await approve?.(task)) ?? false, question_id: task.question_id };
        await request(`/tasks/${id}/input`, { method: "POST", headers, body: JSON.stringify(answer) });
      }
      return (await request(`/tasks/${id}`)).json();
    },
  };
}

async function listeningUrl(log: string, child: Bun.Subprocess): Promise<string> {
  for (; ; await Bun.sleep(50)) {
    const text = await Bun.file(log).text();
    const line = /^.*"msg":"Errand is listening.*\n/m.exec(text);
    if (line) return JSON.parse(line[0]).urls.http;
    if (child.exitCode !== null) throw new Error(`Errand exited before it listened:\n${text}`);
  }
}
