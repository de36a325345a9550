import { basename, join } from "node:path";

async function assetOf(name: string, content: Blob): Promise<{ name: string; type: string; text: string }> {
  return { name, type: content.type, text: await content.text() };
}

const here = (name: string): string => join(import.meta.dir, name);

const { outputs } = await Bun.build({
  entrypoints: [here("main.tsx"), here("styles/main.css")],
  naming: "[name].[ext]",
  minify: true,
  // An installed package has no tsconfig.json to say this.
  jsx: { runtime: "automatic", importSource: "preact", development: false },
});

export default await Promise.all([
  ...outputs.map((output) => assetOf(basename(output.path), output)),
  ...["index.html", "icon.svg"].map((name) => assetOf(name, Bun.file(here(name)))),
]);
