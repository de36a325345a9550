// Turns runc's default config.json into the container that the Dockerfile and the Compose file describe.
import { join } from "node:path";
import seccomp from "./seccomp.json";

const [bundle = "", user = "", volume = "", env = "", entrypoint = "", command = ""] = process.argv.slice(2);
const [uid, gid] = user.split(":").map(Number);
const file = Bun.file(join(bundle, "config.json"));
const config = await file.json();

Object.assign(config.process, {
  terminal: false,
  user: { uid, gid },
  cwd: volume,
  args: [...JSON.parse(entrypoint), ...JSON.parse(command)],
  env: [
    "PATH=/usr/local/bin:/usr/bin:/bin",
    ...env.split(" "),
    `ERRAND_A2A_TOKEN=${process.env.ERRAND_A2A_TOKEN}`,
    "ERRAND_POLICY_DOMAIN_ALLOWLIST=127.0.0.1",
  ],
  capabilities: {},
  noNewPrivileges: true,
  rlimits: [],
});
config.root.readonly = true;
config.linux.seccomp = seccomp;
config.mounts.push(
  { destination: volume, type: "bind", source: join(bundle, "volume"), options: ["bind", "rw"] },
  { destination: "/tmp", type: "tmpfs", source: "tmpfs", options: ["nosuid", "nodev", "noexec", "mode=1777"] },
);
await Bun.write(file, JSON.stringify(config));
