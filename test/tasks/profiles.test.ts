import { afterAll, expect, test } from "bun:test";
import { html, startSite } from "../support/site.ts";
import { clientOf, startScripted } from "./support.ts";

const site = startSite({ "/": () => html("In", { headers: { "set-cookie": "user=ada" } }) });
const files = { "data/profiles/shared.json": '{"cookies": [], "origins": []}' };
const TOKENS = "ada=ada-0123456789abcdef,bob=bob-0123456789abcdef";
const errand = await startScripted({ TASK_MODE: "browser", TOKENS, OFFERED_PROFILES: "shared" }, { files });
afterAll(() => Promise.all([errand.stop(), site.stop()]));

const as = (caller) => ({ authorization: `Bearer ${caller}-0123456789abcdef` });
const list = async (caller) => (await errand.fetch("/profiles", { headers: as(caller) })).json();
const remove = async (caller, name) =>
  (await errand.fetch(`/profiles/${encodeURIComponent(name)}`, { method: "DELETE", headers: as(caller) })).status;

test("a caller lists and deletes its own saved logins, and nobody else's", async () => {
  const ada = clientOf(errand, as("ada"));
  const task = await ada.run(`await ctx.call("browser.open", { url: "${site.url}" })`, { save_profile_as: "zoë@shop" });
  const [profile, ...others] = await list("ada");
  expect([profile, others]).toEqual([{ name: "zoë@shop", sites: ["127.0.0.1"], saved_at: expect.any(String) }, []]);
  expect(profile.saved_at >= task.created_at && profile.saved_at <= task.updated_at).toBe(true);

  expect(await list("bob")).toEqual([]);
  expect([await remove("bob", "zoë@shop"), await remove("ada", "shared"), await remove("ada", "a/b")]).toEqual([
    404, 404, 400,
  ]);
  expect([await remove("ada", "zoë@shop"), await remove("ada", "zoë@shop"), await list("ada")]).toEqual([200, 404, []]);
  await expect(ada.submit("1", { profile: "zoë@shop" })).rejects.toThrow("neither one that you saved");
});
