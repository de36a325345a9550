import type { Input, Job } from "./job.ts";

interface Export {
  /** What the list holds, for the job's name. */
  of: string;
  /** Steps that lead to the list. */
  steps: string;
  /** The application's own records, in any order, keyed by the list's columns. */
  records(): Input[] | Promise<Input[]>;
  /** For a list with no header: takes a record's fields, by named groups, from its row's cells joined by bars. */
  pattern?: RegExp;
  /** `own`, where the session would remember the last page for the jobs that follow. */
  login?: Job["login"];
}

/** A job that saves a whole list. It must have one row for each record, with exactly its values. */
export function exportJob({ of, steps, records, pattern, login }: Export): Job {
  return {
    name: `export ${of}`,
    steps: `${steps}, save the whole table as rows.json`,
    login,
    good: [{}],
    async answered({ file }) {
      const [saved, expected] = [(await (await file("rows.json")).json()) as Input[], await records()];
      const linesOf = (rows: Input[], columns: string[]) =>
        rows.map((row) => JSON.stringify(columns.map((column) => String(row[column] ?? "")))).sort();
      const fields = Object.keys(expected[0] ?? {});
      const read = saved.map((row) => (pattern ? (pattern.exec(Object.values(row).join("|"))?.groups ?? {}) : row));
      const [got, wanted] = [linesOf(read, fields), linesOf(expected, fields)];
      if (wanted.length > 0 && Bun.deepEquals(got, wanted)) return true;
      console.log(`  Saved ${got.length} of ${wanted.length} rows, such as ${JSON.stringify(saved[0])}`);
      console.log(`  Missing: ${wanted.filter((line) => !got.includes(line)).slice(0, 3)}`);
      console.log(`  Extra: ${got.filter((line) => !wanted.includes(line)).slice(0, 3)}`);
      return false;
    },
  };
}
