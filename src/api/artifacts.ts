import type { AnyElysia } from "elysia";
import { ignoreKind } from "../core/error.ts";
import { mediaTypeOf } from "../core/file-names.ts";
import type { TaskService } from "../core/service.ts";
import type { StoredFile } from "../core/store.ts";
import type { Caller } from "../core/task.ts";
import type { ApiDeps } from "./http/deps.ts";
import { router, schemas } from "./http/router.ts";

/** One range of RFC 9110 §14.1.2 as [start, end). Any other form is ignored, as the RFC allows. */
function requestedRange(header: string | null, size: number): [number, number] | undefined {
  const [, first, last] = /^bytes=(\d*)-(\d*)$/i.exec(header ?? "") ?? [];
  if (!first) return last ? [Math.max(0, size - Number(last)), size] : undefined;
  if (!last) return [Number(first), size];
  return Number(last) < Number(first) ? undefined : [Number(first), Math.min(Number(last) + 1, size)];
}

function attachment(name: string): string {
  const encoded = encodeURIComponent(name).replace(/['()*]/g, (char) => `%${char.charCodeAt(0).toString(16)}`);
  return `attachment; filename="${name.replace(/[^\w .-]/g, "_")}"; filename*=UTF-8''${encoded}`;
}

/** The type that the task's artifact gives, if it is fit for a header, else the one that the name suggests. */
async function typeOf(service: TaskService, caller: Caller, id: string, name: string): Promise<string> {
  const task = await service.get(caller, id).catch(ignoreKind("not-found"));
  const parts = task?.artifacts.flatMap((artifact) => artifact.parts) ?? [];
  const declared = parts.find((part) => part.kind === "file" && part.filename === name)?.mediaType;
  return declared && /^[\w.+-]+\/[\w.+-]+(; ?charset=[\w-]+)?$/.test(declared) ? declared : mediaTypeOf(name);
}

export function fileResponse(request: Request, file: StoredFile, name: string, type: string): Response {
  const headers = new Headers({
    "content-type": type,
    "accept-ranges": "bytes",
    "cache-control": "private",
    // A downloaded page must never run as a page of this origin.
    "content-disposition": attachment(name),
    "content-security-policy": "sandbox; default-src 'none'",
    "x-content-type-options": "nosniff",
  });
  const range = requestedRange(request.headers.get("range"), file.size);
  if (!range) return new Response(file.read(0, file.size), { headers });
  const [start, end] = range;
  if (start >= end) return new Response(null, { status: 416, headers: { "content-range": `bytes */${file.size}` } });
  headers.set("content-range", `bytes ${start}-${end - 1}/${file.size}`);
  return new Response(file.read(start, end), { status: 206, headers });
}

/** Downloads, on every port whose answers hold links. */
export function artifactRoute({ service, log }: ApiDeps): AnyElysia {
  return router(log).get(
    "/tasks/:id/artifacts/:name",
    async ({ request, caller, params: { id, name } }) => {
      const file = await service.openFile(caller, id, name);
      return fileResponse(request, file, name, await typeOf(service, caller, id, name));
    },
    schemas({ mediaType: "*/*" }, "Download a file of a task; Range is supported"),
  );
}
