import { Database, type SQLQueryBindings } from "bun:sqlite";
import { join } from "node:path";

/** Every application's password. `lib/app.sh` has it as `$PASSWORD`. */
export const PASSWORD = "Tr0ub4dor-x91";

/** The running application's folder, which holds its data. */
export const DIR = process.env.APP_DIR ?? "";

/** The application's own port, which no delay affects. */
export const PORT = Number(process.env.APP_PORT);

type Awaitable<T> = T | Promise<T>;

/** Values for a job's `{{placeholders}}`, and anything else that its checks need. */
// biome-ignore lint/suspicious/noExplicitAny: each job has its own fields
export type Input = Record<string, any> & {
  /** The site's words for a refusal, which the error must quote. */
  says?: string | RegExp;
};

/** What a task gave back. */
export interface Answer {
  output: string;
  file(name: string): Promise<Response>;
}

export interface Job {
  name: string;
  /** Plain steps. `open /path` opens that path of the application, and `{{name}}` is a value of the input. */
  steps: string;
  /** Inputs that the application accepts. Each runs as a task of its own. */
  good?: Input[];
  /** Inputs that it refuses, or that name something which it does not have. */
  refused?: Input[];
  /** Inputs that run as one batch. A row with `says` or `refused: true` is a refused one. */
  rows?: Input[];
  /** The rows run this many at once, and sign in by the `login` option in place of a profile. */
  concurrency?: number;
  /** The steps run for `from` and are saved as a flow, which then runs `rows`. `names` maps its parameters to their fields. */
  flow?: { from: Input; names: Record<string, string> };
  /** Counts the work in the application's own data, or says whether it is there. It was done if this went up. */
  stored?(input: Input): Awaitable<number | boolean>;
  /** For a job that reads: whether the answer agrees with the application's data. */
  answered?(answer: Answer, input: Input): Awaitable<boolean>;
  /** Files to send with each task, by name. */
  files?: Record<string, string | Uint8Array>;
  /** Steps that must succeed first, as an earlier task on the same page. */
  before?: string;
  /** Runs just ahead of `steps`, to change the application behind the page's back. */
  meanwhile?(input: Input): Awaitable<unknown>;
  /** Delays each request that is not a GET by this many milliseconds. */
  slow?: number;
  /** Cuts every connection to the application, and refuses new ones, while `steps` run. */
  offline?: boolean;
  /** `none` starts signed out, and checks that only a success saves a profile. `own` has a login that it may end. */
  login?: "none" | "own";
  /** Under `writes`, one write must be held, which shows these values of the input. An input may `decline` it. */
  asks?: string[];
  /** Further options of `POST /tasks`. */
  options?: Record<string, unknown>;
}

export interface App {
  /** Plain steps that sign in. They run once, and jobs start from the saved profile. */
  login?: string;
  /** All that jobs can change, apart from logins. If it differs after a task, `effect: "none"` is false. */
  data?(): Awaitable<unknown>;
  /** Runs after each job, to undo a setting that it changed. */
  reset?(): Awaitable<unknown>;
  jobs: Job[];
}

/** What `--script` gives the function that its file exports. */
export interface Script {
  app: App;
  /** A folder for Errand's data. */
  dir: string;
  command: string[];
  args: string[];
}

export interface Sql {
  rows(query: string, ...values: SQLQueryBindings[]): Input[];
  /** `count("customer where name = ?", name)` */
  count(from: string, ...values: SQLQueryBindings[]): number;
  /** Every row of these tables. */
  dump(...tables: string[]): Input[][];
}

/** Queries a SQLite file in the application's folder. */
export function sqlite(file: string): Sql {
  const rows: Sql["rows"] = (query, ...values) => {
    using db = new Database(join(DIR, file), { readwrite: true });
    db.run("pragma busy_timeout = 10000");
    return db.query(query).all(...values) as Input[];
  };
  return {
    rows,
    count: (from, ...values) => rows(`select count(*) as n from ${from}`, ...values)[0]?.n,
    dump: (...tables) => tables.map((table) => rows(`select * from ${table}`)),
  };
}

/** Ten rows for a batch: `row(1)` to `row(10)`, with `changes` laid over the rows of those numbers. */
export function tenRows(row: (n: number) => Input, changes: Record<number, Input> = {}): Input[] {
  return Array.from({ length: 10 }, (_, at) => ({ ...row(at + 1), ...changes[at + 1] }));
}
