import { connect, createServer } from "node:net";
import { tempDir } from "../support/errand.ts";
import { until } from "../support/wait.ts";

const BINARY = Bun.which("nats-server", { PATH: `${process.env.PATH}:/usr/sbin:${import.meta.dir}/../../.tools/bin` });

/** A NATS server with JetStream on loopback. It comes back on the same port with the same data. */
export async function startNats(args = [], { port = -1, dir = tempDir() } = {}) {
  if (!BINARY) throw new Error("nats-server was not found. `scripts/setup --tests` installs it.");
  const where = ["-a", "127.0.0.1", "-p", String(port), "-m", "-1", "-sd", dir, "--ports_file_dir", dir];
  const child = Bun.spawn([BINARY, "-js", "-l", `${dir}/log`, ...where, ...args], { stderr: "ignore" });
  const ports = await until(() =>
    Bun.file(`${dir}/nats-server_${child.pid}.ports`)
      .json()
      .catch(() => {}),
  );
  const stop = async () => {
    child.kill("SIGKILL");
    await child.exited;
  };
  const url = ports.nats[0];
  return {
    url,
    dir,
    pid: child.pid,
    port: Number(new URL(url).port),
    monitor: async (path) => (await fetch(`${ports.monitoring[0]}/${path}`)).json(),
    restart: (more) => startNats(args, { port: Number(new URL(url).port), dir, ...more }),
    stop,
    [Symbol.asyncDispose]: stop,
  };
}

/** Three servers that route to each other. */
export async function startCluster() {
  const probes = [0, 1, 2].map(() => Bun.listen({ hostname: "127.0.0.1", port: 0, socket: { data() {} } }));
  const routes = probes.map(({ port }) => `nats://127.0.0.1:${port}`);
  for (const probe of probes) probe.stop(true);
  const start = (route, index) =>
    startNats(["-n", `s${index}`, "--cluster_name", "c", "--cluster", route, "--routes", routes.join()]);
  const servers = await Promise.all(routes.map(start));
  await until(async () => (await servers[0].monitor("jsz")).meta_cluster?.leader, "the cluster to have a leader");
  return {
    url: servers.map(({ url }) => url).join(),
    servers,
    async leaderOf(stream) {
      const [{ stream_detail }] = (await servers[0].monitor("jsz?streams=true")).account_details;
      return servers[Number(stream_detail.find(({ name }) => name === stream).cluster.leader.slice(1))];
    },
    [Symbol.asyncDispose]: () => Promise.all(servers.map(({ stop }) => stop())),
  };
}

/** A way to NATS that can be cut as a network is: nothing is closed, and what was sent arrives when it is mended. */
export async function startCable(nats) {
  const sockets = new Set();
  let isCut = false;
  const server = createServer((near) => {
    const far = connect(nats.port, "127.0.0.1");
    for (const [from, to] of [
      [near, far],
      [far, near],
    ]) {
      sockets.add(from.setNoDelay());
      from.on("data", (data) => to.write(data)).on("error", () => {});
      from.on("close", () => sockets.delete(from) && to.end());
      if (isCut) from.pause();
    }
  });
  await new Promise((resolve) => server.listen(0, "127.0.0.1", resolve));
  const set = (cut) => {
    isCut = cut;
    for (const socket of sockets) cut ? socket.pause() : socket.resume();
  };
  return {
    url: `nats://127.0.0.1:${server.address().port}`,
    cut: () => set(true),
    mend: () => set(false),
    [Symbol.dispose]() {
      for (const socket of sockets) socket.destroy();
      server.close();
    },
  };
}
