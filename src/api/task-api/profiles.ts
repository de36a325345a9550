import { type Static, Type } from "@sinclair/typebox";
import type { AnyElysia } from "elysia";
import type { ApiDeps } from "../http/deps.ts";
import { router, schemas } from "../http/router.ts";

const ProfileView = Type.Object({
  name: Type.String(),
  sites: Type.Array(Type.String(), { description: "The hosts that it has cookies or storage for" }),
  saved_at: Type.Union([Type.String({ format: "date-time" }), Type.Null()], {
    description: "Null if version 0.1 saved it",
  }),
});
export type ProfileView = Static<typeof ProfileView>;

export function profileRoutes({ service, log }: ApiDeps): AnyElysia {
  return router(log)
    .get(
      "/profiles",
      async ({ caller }) =>
        (await service.profiles(caller)).map(({ name, sites, savedAt }) => ({
          name,
          sites,
          saved_at: savedAt ? new Date(savedAt).toISOString() : null,
        })),
      schemas({ response: Type.Array(ProfileView) }, "List the caller's saved logins"),
    )
    .delete(
      "/profiles/:name",
      async ({ caller, params }) => {
        await service.deleteProfile(caller, params.name);
        return { deleted: true };
      },
      schemas({ response: Type.Object({ deleted: Type.Boolean() }) }, "Delete one of the caller's saved logins"),
    );
}
