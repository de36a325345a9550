import { appOpen, appPanel, wikiLogin, wikiOpen } from "./apps.ts";
import { memory, throughput } from "./capacity.ts";
import { job } from "./job.ts";
import { getTask, sendMessage, sendTask } from "./requests.ts";
import type { Row } from "./row.ts";
import { schemas } from "./schemas.ts";
import { search } from "./search.ts";
import { shellClick, shellCommand } from "./shell.ts";
import { click, coldStart, firstView, login } from "./steps.ts";
import { article, defaultView, table } from "./views.ts";

export const ROWS: Row[] = [
  ...[job, wikiOpen, wikiLogin, appOpen, appPanel],
  ...[firstView, login, click, article, table, defaultView, schemas, coldStart],
  ...[shellCommand, shellClick],
];

/** These fill the machine, and take as long as all the others. */
export const LOAD_ROWS: Row[] = [throughput, memory, sendMessage, sendTask, getTask, search];
