import { memory, throughput } from "./capacity.ts";
import { getTask, sendMessage, sendTask } from "./requests.ts";
import type { Row } from "./row.ts";
import { schemas } from "./schemas.ts";
import { search } from "./search.ts";
import { click, coldStart, firstView, login } from "./steps.ts";
import { article, defaultView, table } from "./views.ts";

export const ROWS: Row[] = [
  ...[firstView, login, click, article, table, defaultView, schemas, coldStart, throughput, memory],
  ...[sendMessage, sendTask, getTask, search],
];
