import { Type } from "@sinclair/typebox";
import type { AnyElysia } from "elysia";
import { FlowSchema, StoredFlow } from "../../core/flow.ts";
import type { ApiDeps } from "../http/deps.ts";
import { router, schemas } from "../http/router.ts";

const closed = { additionalProperties: false };
const NewFlow = Type.Object({ name: Type.String(), task_id: Type.String() }, closed);
/** What GET gave can be sent back as it is. */
const EditedFlow = Type.Object({ ...Type.Partial(StoredFlow).properties, ...FlowSchema.properties }, closed);
const Version = Type.Object({ version: Type.Optional(Type.String({ pattern: "^\\d{1,9}$" })) });

export function flowRoutes({ service: { flows }, log }: ApiDeps): AnyElysia {
  return router(log)
    .get(
      "/flows",
      async ({ caller }) => (await flows.list(caller)).map(({ steps, ...summary }) => summary),
      schemas({ response: Type.Array(Type.Omit(StoredFlow, ["steps"])) }, "List the caller's flows"),
    )
    .post(
      "/flows",
      ({ caller, body }) => flows.saveTask(caller, body.name, body.task_id),
      schemas({ body: NewFlow, response: StoredFlow }, "Save a task that succeeded as a flow"),
    )
    .get(
      "/flows/:name",
      ({ caller, params, query }) => flows.get(caller, params.name, query.version ? Number(query.version) : undefined),
      schemas({ query: Version, response: StoredFlow }, "Read a flow, or one of its last ten versions"),
    )
    .put(
      "/flows/:name",
      ({ caller, params, body }) => flows.save(caller, params.name, body),
      schemas({ body: EditedFlow, response: StoredFlow }, "Store a flow's next version"),
    )
    .delete(
      "/flows/:name",
      async ({ caller, params }) => {
        await flows.delete(caller, params.name);
        return { deleted: true };
      },
      schemas({ response: Type.Object({ deleted: Type.Boolean() }) }, "Delete a flow with all its versions"),
    );
}
