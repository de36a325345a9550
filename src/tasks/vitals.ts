import type { WorkerParts } from "./parts.ts";
import type { Queue } from "./queue.ts";
import type { Worker } from "./worker.ts";

export interface Metric {
  name: string;
  help: string;
  /** Or one value for each `state` label. */
  value: number | Record<string, number>;
}

export interface Vitals {
  /** Why new work would not succeed now, by the part at fault. */
  problems(): Record<string, string | undefined>;
  metrics(): Promise<Metric[]>;
}

export function vitalsOf({ store, browser }: WorkerParts, worker: Worker, queue: Queue): Vitals {
  return {
    problems: () => ({
      server: worker.stopping ? "The server is shutting down." : undefined,
      store: store.problem(),
      browser: browser?.problem(),
    }),
    async metrics() {
      const { totals, scheduler, contexts } = worker;
      const { live = 0, parked = 0, launches = 0 } = browser?.stats() ?? {};
      const rows: [string, string, Metric["value"]][] = [
        ["queue_depth", "Tasks waiting to start.", await queue.depth()],
        ["tasks_running", "Tasks and tool calls running on this node.", scheduler.running],
        ["tasks_waiting", "Tasks waiting for an answer on this node.", scheduler.waiting.total],
        ["tasks_total", "Tasks finished, by state.", totals.tasks],
        ["task_seconds_total", "Time that finished tasks spent running.", totals.runMs / 1000],
        ["steps_total", "Tool calls made by finished tasks.", totals.steps],
        ["direct_calls_total", "Direct tool calls.", totals.toolCalls],
        ["model_calls_total", "Model calls made by finished tasks.", totals.modelCalls],
        ["model_input_tokens_total", "Tokens sent to the model.", totals.inputTokens],
        ["model_output_tokens_total", "Tokens written by the model.", totals.outputTokens],
        ["contexts", "Contexts held by this node.", contexts.size],
        ["browser_contexts", "Contexts that have used the browser, by state.", { live, parked }],
        ["browser_launches_total", "Times that Chromium was started.", launches],
        ["resident_memory_bytes", "Memory of the server process, without Chromium.", process.memoryUsage.rss()],
      ];
      return rows.map(([name, help, value]) => ({ name: `errand_${name}`, help, value }));
    },
  };
}
