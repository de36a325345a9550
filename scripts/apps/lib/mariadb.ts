import { join } from "node:path";
import { DIR } from "./job.ts";

export interface MariaDb {
  /** Gives the rows as tab-separated text. */
  sql(query: string, ...values: unknown[]): string;
  count(from: string, ...values: unknown[]): number;
}

/** Queries a database of the server that `mariadb.sh` starts, as the user of the same name. */
export function mariadb(database: string): MariaDb {
  const client = ["mariadb", "--no-defaults", "--socket", join(DIR, "mysql.sock"), "--skip-column-names"];
  const sql: MariaDb["sql"] = (query, ...values) => {
    const literal = () =>
      `convert(x'${Buffer.from(String(values.shift())).toString("hex")}' using utf8mb4) collate utf8mb4_bin`;
    const command = [...client, "--user", database, database, "--execute", query.replaceAll("?", literal)];
    const { stdout, stderr, success } = Bun.spawnSync(command);
    if (!success) throw new Error(stderr.toString());
    return stdout.toString().trim();
  };
  return { sql, count: (from, ...values) => Number(sql(`select count(*) from ${from}`, ...values)) };
}
