import type { Logger } from "../../core/log.ts";
import type { TaskService } from "../../core/service.ts";
import type { Settings } from "../../settings.ts";

/** What a front door is made from. */
export interface DoorDeps {
  service: TaskService;
  settings: Settings;
  log: Logger;
}
