import { timed } from "../measure.ts";
import { scaled } from "../scene.ts";
import { ms, type Probe, tenthAndWhole, warmServer, withPeaks } from "./probe.ts";

export const download: Probe = {
  id: "download",
  async *run(scene) {
    const server = await warmServer(scene);
    const megabyte = crypto.getRandomValues(new Uint8Array(1e6));
    for (const size of tenthAndWhole(scaled(scene, 500))) {
      const chunks = Array.from({ length: size }, () => megabyte);
      const headers = { "content-disposition": "attachment", "content-type": "application/octet-stream" };
      const url = scene.site.add(`/${size}.bin`, () => new Response(streamOf(chunks), { headers }));
      const sent = await checksum(chunks);
      const figures = await withPeaks(server.pid, async () => {
        const [saving, { id }] = await timed(async () => await server.ending(await server.submit(`open ${url}`)));
        const fetchBack = async (): Promise<number> =>
          checksum((await server.fetch(`/tasks/${id}/artifacts/${size}.bin`)).body ?? []);
        const [fetching, received] = await timed(fetchBack);
        if (received !== sent) throw new Error("The file came back changed");
        return `saved in ${ms(saving)}, fetched in ${ms(fetching)}`;
      });
      yield [`A download of ${size} MB`, figures];
    }
  },
};

function streamOf(chunks: Uint8Array[]): ReadableStream<Uint8Array> {
  const rest = [...chunks];
  return new ReadableStream({
    pull: (stream) => (rest.length > 0 ? stream.enqueue(rest.shift()?.slice()) : stream.close()),
  });
}

async function checksum(chunks: Iterable<Uint8Array> | AsyncIterable<Uint8Array>): Promise<number> {
  let sum = 0;
  for await (const chunk of chunks) sum = Bun.hash.crc32(chunk, sum);
  return sum;
}
