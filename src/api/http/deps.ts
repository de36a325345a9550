import type { Logger } from "../../core/log.ts";
import type { TaskService } from "../../core/service.ts";
import type { Settings } from "../../settings.ts";

/** What every API adapter needs. */
export interface ApiDeps {
  service: TaskService;
  settings: Settings;
  log: Logger;
}
