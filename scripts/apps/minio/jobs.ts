import { exportJob } from "../lib/export.ts";
import { type App, DIR, type Input, PASSWORD, tenRows } from "../lib/job.ts";

/** Runs MinIO's own client, which prints a line of JSON for each result. */
async function mc(...args: string[]): Promise<Input[]> {
  const lines = await Bun.$`./mc --json ${args}`.cwd(DIR).env({ HOME: DIR, PATH: process.env.PATH }).text();
  return Bun.JSONL.parse(lines) as Input[];
}

const LOG_IN = "open /login, fill Username with {{user}}, fill Password with {{password}}, click Login";
const ADD_BUCKET = `open /buckets/add-bucket, fill Bucket Name with {{name}}, click button "Create Bucket"`;

const names = async (path: string) => (await mc("ls", `suite/${path}`)).map(({ key }) => key);
const users = () => mc("admin", "user", "list", "suite");
const tags = async () => (await mc("tag", "list", "suite/depot-2"))[0]?.tagset;
const hasBucket = async ({ name }: Input) => (await names("")).includes(`${name}/`);

export default {
  login: LOG_IN.replace("{{user}}", "admin").replace("{{password}}", PASSWORD),
  data: async () => [
    await names(""),
    await names("depot"),
    await tags(),
    (await users()).map((user) => JSON.stringify(user)).sort(),
  ],
  jobs: [
    exportJob({
      of: "a bucket's objects",
      steps: "open /browser/invoices",
      records: async () =>
        (await mc("ls", "suite/invoices")).map(({ key, size }) => ({ Name: key, Size: `${size}.0 B` })),
    }),
    {
      name: "log in",
      login: "none",
      steps: `${LOG_IN}, report the text`,
      answered: ({ output }) => output.includes("Object Browser"),
      good: [{ user: "bob", password: PASSWORD }],
      refused: [{ user: "bob", password: "wrong-password", says: "Invalid login" }],
    },
    {
      name: "add a user",
      steps: `open /identity/users, click Create User, fill User Name with {{user}}, fill Password with {{password}}
        check checkbox in {{policy}}, click Save`,
      stored: async ({ user, policy }) =>
        (await users()).some(({ accessKey, policyName }) => accessKey === user && policyName === policy),
      good: [{ user: "zoë.o'brien", password: `p&ss "w0rd" <x>`, policy: "readonly" }],
      refused: [
        { user: "bobby", password: PASSWORD, policy: "readonly", says: "Access key already in use" },
        { user: "carl", password: "short", policy: "readonly", says: "at least 8 characters" },
      ],
    },
    {
      name: "upload a file",
      files: { "März & Co.txt": "Größe: 3 < 4\n" },
      steps: `open /browser/{{bucket}}, click Upload, upload "März & Co.txt" to Upload File`,
      stored: async ({ bucket }) => (await names(bucket)).includes("März & Co.txt"),
      good: [{ bucket: "depot" }],
      refused: [{ bucket: "full", says: "Bucket quota exceeded" }],
    },
    {
      name: "download an object whose name starts another's",
      steps: "open /browser/depot, click {{name}}, download Download",
      answered: async ({ file }, { name }) => (await (await file(name)).text()) === `Größe of ${name}\n`,
      good: [{ name: "notes.txt" }],
      refused: [{ name: "notes" }],
    },
    {
      name: "delete a bucket",
      steps: `open /buckets/{{name}}/admin/summary, click Delete Bucket, click button "Delete"`,
      stored: async (input) => !(await hasBucket(input)),
      good: [{ name: "scrap" }],
      refused: [{ name: "invoices", says: "not empty" }],
    },
    {
      name: "tag a bucket",
      steps: `open /buckets/depot-2/admin/summary, click Add tag, fill New Tag Key with {{key}}
        fill New Tag Label with {{value}}, click Save`,
      stored: async ({ key, value }) => (await tags())[key] === value,
      good: [{ key: "cost centre", value: "ops/2031 @ Leeds" }],
      refused: [{ key: "owner", value: "<Ann & Bob>" }],
    },
    {
      name: "create ten buckets in a batch",
      steps: ADD_BUCKET,
      stored: hasBucket,
      rows: tenRows((n) => ({ name: `row-${n}.2031` }), {
        3: { name: "depot", refused: true },
        8: { name: "Büro 8", refused: true },
      }),
    },
  ],
} satisfies App;
