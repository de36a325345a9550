import { Type } from "@sinclair/typebox";
import type { AnyElysia } from "elysia";
import { ErrandError } from "../../core/error.ts";
import { hashJson } from "../../core/json.ts";
import type { Deduplication } from "../../core/service.ts";
import type { Webhooks } from "../../tasks/push/webhooks.ts";
import { sentFilePart } from "../files.ts";
import type { ApiDeps } from "../http/deps.ts";
import { router, schemas } from "../http/router.ts";
import { requestOrigin } from "../origin.ts";
import { toSubmission } from "../task-request.ts";
import { WEBHOOK_VERSION } from "./events.ts";
import { readNewTask } from "./multipart.ts";
import { NewTask, NewTaskHeaders } from "./schemas.ts";

export interface TaskApiDeps extends ApiDeps {
  webhooks: Webhooks;
}

/** One key stands for one body, for as long as its task is kept. */
function byIdempotencyKey(key: string, { secrets, ...body }: NewTask): Deduplication {
  // The hash is stored, and would let guesses at a password be tested.
  const fingerprint = hashJson({ ...body, secrets: secrets && Object.keys(secrets) });
  return {
    key: ["Idempotency-Key", key],
    fingerprint,
    reuse({ id, request }) {
      if (request?.fingerprint === fingerprint) return true;
      const message = `This Idempotency-Key was used for task ${id}, with another body. Give new work a new key.`;
      throw new ErrandError("rejected", message, { field: "Idempotency-Key" });
    },
  };
}

export function submitRoute({ service, webhooks, log }: TaskApiDeps): AnyElysia {
  return router(log, undefined, readNewTask).post(
    "/tasks",
    async ({ caller, http, request, headers, body, set }) => {
      const key = headers["idempotency-key"];
      const files = body.files?.map(sentFilePart) ?? [];
      const submission = toSubmission(body, files, requestOrigin("tasks", request.headers));
      const { webhook } = body;
      const config = webhook && { ...webhook, authentication: { schemes: ["Bearer"], credentials: webhook.token } };
      if (config) await webhooks.check(config);
      const deduplicate = key ? byIdempotencyKey(key, body) : undefined;
      const task = await service.submit(caller, { ...submission, deduplicate });
      if (config) await webhooks.attach(task, { config, version: WEBHOOK_VERSION, baseUrl: http.baseUrl });
      if (task.repeated) set.headers["idempotent-replayed"] = "true";
      return { id: task.id };
    },
    schemas(
      { body: NewTask, multipart: true, headers: NewTaskHeaders, response: Type.Object({ id: Type.String() }) },
      "Submit a task",
    ),
  );
}
