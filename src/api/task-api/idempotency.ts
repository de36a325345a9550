import { ErrandError } from "../../core/error.ts";
import { hashJson } from "../../core/json.ts";
import type { Deduplication } from "../../core/service.ts";

/** One key stands for one body, for as long as its task is kept. */
export function byIdempotencyKey(key: string, body: object): Deduplication {
  const fingerprint = hashJson(body);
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
