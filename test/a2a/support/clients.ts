// The official clients behind one interface. Results have 0.3's names for kinds and states, and 1.0's for parts.
import * as proto from "@a2a-js/sdk";
import { ClientFactory, JsonRpcTransportFactory, RestTransportFactory } from "@a2a-js/sdk/client";
import { GrpcTransportFactory } from "@a2a-js/sdk/client/grpc";
import { ClientFactory as OldClientFactory } from "a2a-sdk-0.3/client";

export const BINDINGS = {
  "0.3 JSON-RPC": oldClient,
  "1.0 JSON-RPC": (url, token) => newClient(new JsonRpcTransportFactory(), url, token),
  "1.0 HTTP+JSON": (url, token) => newClient(new RestTransportFactory(), url, token),
  "1.0 gRPC": (url, token) => newClient(new GrpcTransportFactory(), url, token),
};

const ERROR_NAMES = {
  "-32001": "TaskNotFoundError",
  "-32002": "TaskNotCancelableError",
  "-32004": "UnsupportedOperationError",
  "-32602": "RequestMalformedError",
};

/** The name and message of the protocol error that a call fails with. */
export async function refusal(work) {
  const error = await work.then(
    (value) => Promise.reject(new Error(`Not refused: ${JSON.stringify(value)}`)),
    (thrown) => thrown,
  );
  const old = (error.errorResponse ?? error.cause?.errorResponse)?.error;
  return { name: old ? ERROR_NAMES[old.code] : error.name, message: error.message };
}

const partsOf = (content) => (typeof content === "string" ? [{ text: content }] : content);
const bearer = (token) => ({ serviceParameters: token ? { authorization: `Bearer ${token}` } : {} });

async function* map(stream, change) {
  for await (const item of stream) yield change(item);
}

async function newClient(transport, url, token) {
  const client = await new ClientFactory({ transports: [transport] }).createFromUrl(url);
  const options = bearer(token);
  const request = (content, { wait = true, webhook, historyLength, acceptedOutputModes, ...message } = {}) =>
    proto.SendMessageRequest.fromJSON({
      message: { messageId: crypto.randomUUID(), role: "ROLE_USER", parts: partsOf(content), ...message },
      configuration: {
        returnImmediately: !wait,
        taskPushNotificationConfig: webhook,
        historyLength,
        acceptedOutputModes,
      },
    });
  const plain = (kind, json) => {
    const state = json.status?.state.replace("TASK_STATE_", "").replace("_", "-").toLowerCase();
    return { ...json, kind, ...(state && { status: { ...json.status, state } }) };
  };
  const task = (value) => plain("task", proto.Task.toJSON(value));
  const event = (value) => {
    const [[key, json]] = Object.entries(proto.StreamResponse.toJSON(value));
    return plain(key.replace("Update", "-update"), json);
  };
  const config = proto.TaskPushNotificationConfig;
  return {
    async send(content, more) {
      const result = await client.sendMessage(request(content, more), options);
      return "messageId" in result ? plain("message", proto.Message.toJSON(result)) : task(result);
    },
    stream: (content, more) => map(client.sendMessageStream(request(content, more), options), event),
    subscribe: (id) => map(client.resubscribeTask({ tenant: "", id }, options), event),
    get: async (id, historyLength) => task(await client.getTask({ tenant: "", id, historyLength }, options)),
    cancel: async (id) => task(await client.cancelTask({ tenant: "", id }, options)),
    list: async (query) =>
      proto.ListTasksResponse.toJSON(await client.listTasks(proto.ListTasksRequest.fromJSON(query), options)),
    setWebhook: (taskId, webhook) =>
      client.createTaskPushNotificationConfig(config.fromJSON({ taskId, ...webhook }), options),
    getWebhook: (taskId, id) => client.getTaskPushNotificationConfig({ tenant: "", taskId, id }, options),
    async listWebhooks(taskId) {
      const query = proto.ListTaskPushNotificationConfigsRequest.fromJSON({ taskId });
      return (await client.listTaskPushNotificationConfig(query, options)).configs;
    },
    deleteWebhook: (taskId, id) => client.deleteTaskPushNotificationConfig({ tenant: "", taskId, id }, options),
    extendedCard: () => client.getAgentCard(options),
  };
}

async function oldClient(url, token) {
  const client = await new OldClientFactory().createFromUrl(url);
  const options = bearer(token);
  const oldPart = ({ raw, url, filename, mediaType, ...rest }) =>
    raw || url
      ? { kind: "file", file: { bytes: raw, uri: url, name: filename, mimeType: mediaType } }
      : { kind: "text" in rest ? "text" : "data", ...rest };
  const request = (content, { wait = true, webhook, historyLength, acceptedOutputModes, ...message } = {}) => ({
    message: {
      kind: "message",
      messageId: crypto.randomUUID(),
      role: "user",
      parts: partsOf(content).map(oldPart),
      ...message,
    },
    configuration: { blocking: wait, pushNotificationConfig: webhook, historyLength, acceptedOutputModes },
  });
  const newPart = ({ kind, file, text, data, metadata }) =>
    ({
      text: { text },
      data: { data: metadata?.data_part_compat ? data.value : data },
      file: { raw: file?.bytes, url: file?.uri, filename: file?.name, mediaType: file?.mimeType },
    })[kind];
  const plain = (value) => JSON.parse(JSON.stringify(value, (key, v) => (key === "parts" ? v.map(newPart) : v)));
  const config = ({ pushNotificationConfig }) => pushNotificationConfig;
  return {
    send: async (content, more) => plain(await client.sendMessage(request(content, more), options)),
    stream: (content, more) => map(client.sendMessageStream(request(content, more), options), plain),
    subscribe: (id) => map(client.resubscribeTask({ id }, options), plain),
    get: async (id, historyLength) => plain(await client.getTask({ id, historyLength }, options)),
    cancel: async (id) => plain(await client.cancelTask({ id }, options)),
    setWebhook: async (taskId, pushNotificationConfig) =>
      config(await client.setTaskPushNotificationConfig({ taskId, pushNotificationConfig }, options)),
    getWebhook: async (id, pushNotificationConfigId) =>
      config(await client.getTaskPushNotificationConfig({ id, pushNotificationConfigId }, options)),
    listWebhooks: async (id) => (await client.listTaskPushNotificationConfig({ id }, options)).map(config),
    deleteWebhook: (id, pushNotificationConfigId) =>
      client.deleteTaskPushNotificationConfig({ id, pushNotificationConfigId }, options),
    extendedCard: () => client.getAgentCard(options),
  };
}
