import { records } from "./apps/data.js";

export const GRIDS = {
  "ag-grid": "ag-grid.js",
  tabulator: "tabulator.js",
  mui: "mui.jsx",
  antd: "antd.jsx",
  element: "element.js",
};

/** The routes of a site with the real data grids. `/NAME?rows=500` shows one, and `/rows` is their API. */
export async function gridRoutes(names = Object.keys(GRIDS), latencyMs = 0) {
  const { outputs } = await Bun.build({
    entrypoints: names.map((name) => `${import.meta.dir}/apps/${GRIDS[name]}`),
    define: { "process.env.NODE_ENV": '"production"' },
  });
  const files = Object.fromEntries(outputs.map((file) => [file.path.slice(1), () => new Response(file)]));
  const pageOf = (name) => `<!doctype html><title>Customers</title><h1>Customers</h1>
    ${files[`/${name}.css`] ? `<link rel="stylesheet" href="/${name}.css">` : ""}
    <div id="app" style="height: 500px"></div><script type="module" src="/${name}.js"></script>`;
  return {
    ...files,
    ...Object.fromEntries(names.map((name) => [`/${name}`, pageOf(name)])),
    async "/rows"({ url }) {
      const [from, to] = ["from", "to"].map((name) => Number(new URL(url).searchParams.get(name)));
      await Bun.sleep(latencyMs);
      return Response.json(records(Math.max(0, to - from), from));
    },
  };
}
