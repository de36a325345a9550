import { applyEvent } from "../../core/event.ts";
import type { TaskService } from "../../core/service.ts";
import { Presenter } from "../../tasks/presenter.ts";
import type { Deliveries } from "../../tasks/push/webhook.ts";
import { v1 } from "./codec/v1.ts";
import { v03 } from "./codec/v03.ts";
import { rewind } from "./streams.ts";
import { toA2aTask, UpdateMapper } from "./views.ts";

/** A 1.0 webhook gets what a stream would (§4.3.3); a 0.3 one, the whole task at each change of state (0.3 §9.5). */
export function webhookNotifications(service: TaskService, inlineMaxBytes: number): Deliveries {
  return async function* (current, { owner, baseUrl, version }, afterSeq, signal) {
    const task = await rewind(current, afterSeq, service, signal);
    const updates = new UpdateMapper(task);
    for await (const event of service.events(current, afterSeq, signal)) {
      const presenter = new Presenter({ service, inlineMaxBytes }, { caller: owner, baseUrl });
      if (version === v03.version) {
        applyEvent(task, event);
        if (event.type !== "status") continue;
        const body = JSON.stringify(v03.writeTask(toA2aTask(await presenter.task(task))));
        yield { seq: event.seq, contentType: "application/json", body };
      } else {
        const update = updates.next(await presenter.event(event), false);
        if (!update) continue;
        yield { seq: event.seq, contentType: "application/a2a+json", body: JSON.stringify(v1.writeUpdate(update)) };
      }
    }
  };
}
