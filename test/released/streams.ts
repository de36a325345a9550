import { jetstreamManager } from "@nats-io/jetstream";
import { connect, headers } from "@nats-io/transport-node";

/** Every stream of a NATS server as JSON. Leases run out within seconds, and the reserve is only zeros, so both are left out. */
export async function dumpStreams(url) {
  const nc = await connect({ servers: url });
  const jsm = await jetstreamManager(nc);
  const streams = [];
  for await (const { config, state } of jsm.streams.list()) {
    if (config.name.endsWith("reserve")) continue;
    const messages = [];
    for (let seq = 1; seq <= state.last_seq && !config.max_age; seq++) {
      const found = await jsm.streams.getMessage(config.name, { seq });
      if (found)
        messages.push({
          seq,
          subject: found.subject,
          rollup: found.header.get("Nats-Rollup") || undefined,
          text: found.string(),
        });
    }
    const consumers = await Array.fromAsync(jsm.consumers.list(config.name), (consumer) => consumer.config);
    streams.push({ config, lastSeq: state.last_seq, messages, consumers: consumers.filter((it) => it.durable_name) });
  }
  await nc.close();
  return streams;
}

/** Puts each message back under its own sequence number, by which others refer to it. */
export async function restoreStreams(url, streams) {
  const nc = await connect({ servers: url });
  const jsm = await jetstreamManager(nc);
  for (const { config, lastSeq, messages, consumers } of streams) {
    await jsm.streams.add(config);
    for (let seq = 1; seq <= lastSeq; seq++) {
      const message = messages.find((it) => it.seq === seq);
      const sent = headers();
      if (message?.rollup) sent.set("Nats-Rollup", message.rollup);
      await jsm
        .jetstream()
        .publish(message?.subject ?? config.subjects[0].replace(">", "gap"), message?.text, { headers: sent });
      if (!message) await jsm.streams.deleteMessage(config.name, seq, false);
    }
    for (const consumer of consumers) await jsm.consumers.add(config.name, consumer);
  }
  await nc.close();
}
