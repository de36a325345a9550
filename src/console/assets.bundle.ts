import { basename, join } from "node:path";

interface Asset {
  name: string;
  type: string;
  text: string;
  etag: string;
}

async function assetOf(name: string, content: Blob): Promise<Asset> {
  const text = await content.text();
  return { name, type: content.type, text, etag: `"${Bun.hash(text).toString(36)}"` };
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
