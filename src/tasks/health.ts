import type { Queue } from "../core/queue.ts";
import type { WorkerDeps } from "./deps.ts";
import type { Worker } from "./worker.ts";

export interface Metric {
  name: string;
  help: string;
  /** Or one value for each `state` label. */
  value: number | Record<string, number>;
}

export interface Health {
  /** Why new work would not succeed now, by the part at fault. */
  problems(): Record<string, string | undefined>;
  metrics(): Promise<Metric[]>;
}

export function createHealth({ store, browser }: WorkerDeps, worker: Worker, queue: Queue): Health {
  return {
    problems: () => ({
      server: worker.stopping ? "The server is shutting down." : undefined,
      store: store.problem(),
      browser: browser?.problem(),
    }),
    async metrics() {
      const { counters, scheduler, contexts } = worker;
      const { live = 0, parked = 0, launches = 0 } = browser?.stats() ?? {};
      const rows: [string, string, Metric["value"]][] = [
        ["queue_depth", "Tasks waiting to start.", await queue.depth()],
        ["tasks_running", "Tasks and tool calls running on this node.", scheduler.running],
        ["tasks_waiting", "Tasks waiting for an answer on this node.", scheduler.waiting.total],
        ["tasks_total", "Tasks finished, by state.", counters.tasks],
        ["task_seconds_total", "Time that finished tasks spent running.", counters.runMs / 1000],
        ["steps_total", "Tool calls made by finished tasks.", counters.steps],
        ["direct_calls_total", "Direct tool calls.", counters.toolCalls],
        ["model_calls_total", "Model calls made by finished tasks.", counters.modelCalls],
        ["model_input_tokens_total", "Tokens sent to the model.", counters.inputTokens],
        ["model_output_tokens_total", "Tokens written by the model.", counters.outputTokens],
        ["contexts", "Contexts held by this node.", contexts.size],
        ["browser_contexts", "Contexts that have used the browser, by state.", { live, parked }],
        ["browser_launches_total", "Times that Chromium was started.", launches],
        ["resident_memory_bytes", "Memory of the server process, without Chromium.", process.memoryUsage.rss()],
      ];
      return rows.map(([name, help, value]) => ({ name: `errand_${name}`, help, value }));
    },
  };
}
