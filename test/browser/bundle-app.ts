import { slow } from "./rig.ts";

/** The page and the routes of one of the applications in apps/, as `visit` takes them. */
export async function bundleApp(entry) {
  const define = {
    "process.env.NODE_ENV": '"production"',
    __VUE_OPTIONS_API__: "true",
    __VUE_PROD_DEVTOOLS__: "false",
    __VUE_PROD_HYDRATION_MISMATCH_DETAILS__: "false",
  };
  const { outputs } = await Bun.build({ entrypoints: [`${import.meta.dir}/apps/${entry}`], define });
  const files = outputs.map((file) => [`/app.${file.path.split(".").at(-1)}`, () => new Response(file)]);
  const html =
    '<link rel="stylesheet" href="/app.css"><div id="app"></div><script type="module" src="/app.js"></script>';
  return [html, { ...Object.fromEntries(files), "/save": slow(100, "Order saved") }];
}
