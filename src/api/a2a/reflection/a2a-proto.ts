import { ROLE_NAMES, STATE_NAMES } from "../codec/v1.ts";
import type { ProtoFile } from "./descriptor.ts";

const PUSH_CONFIG = "TaskPushNotificationConfig";

const rpc = (name: string, output: string, input = `${name}Request`): ProtoFile["service"]["method"][number] => ({
  name,
  input,
  output,
  serverStreaming: output === "StreamResponse",
});

/** A2A 1.0's messages, less the security schemes that Errand never sends. The SDK has their codecs, but no descriptor. */
export const A2A_PROTO: ProtoFile = {
  name: "a2a.proto",
  package: "lf.a2a.v1",
  dependency: ["empty", "struct", "timestamp"].map((name) => `google/protobuf/${name}.proto`),
  enums: { TaskState: STATE_NAMES, Role: ROLE_NAMES },
  service: {
    name: "A2AService",
    method: [
      rpc("SendMessage", "SendMessageResponse"),
      rpc("SendStreamingMessage", "StreamResponse", "SendMessageRequest"),
      rpc("GetTask", "Task"),
      rpc("ListTasks", "ListTasksResponse"),
      rpc("CancelTask", "Task"),
      rpc("SubscribeToTask", "StreamResponse"),
      rpc(`Create${PUSH_CONFIG}`, PUSH_CONFIG, PUSH_CONFIG),
      rpc(`Get${PUSH_CONFIG}`, PUSH_CONFIG),
      rpc(`List${PUSH_CONFIG}s`, `List${PUSH_CONFIG}sResponse`),
      rpc(`Delete${PUSH_CONFIG}`, "Empty"),
      rpc("GetExtendedAgentCard", "AgentCard"),
    ],
  },
  messages: {
    Part: "content.text content.raw:bytes content.url content.data:Value metadata:Struct filename media_type",
    Message: "message_id context_id task_id role:Role parts:Part[] metadata:Struct extensions[] reference_task_ids[]",
    Artifact: "artifact_id name description parts:Part[] metadata:Struct extensions[]",
    TaskStatus: "state:TaskState message:Message timestamp:Timestamp",
    Task: "id context_id status:TaskStatus artifacts:Artifact[] history:Message[] metadata:Struct",
    TaskStatusUpdateEvent: "task_id context_id status:TaskStatus metadata:Struct",
    TaskArtifactUpdateEvent: "task_id context_id artifact:Artifact append:bool last_chunk:bool metadata:Struct",

    SendMessageConfiguration: `accepted_output_modes[] task_push_notification_config:${PUSH_CONFIG}
      history_length:int32? return_immediately:bool`,
    SendMessageRequest: "tenant message:Message configuration:SendMessageConfiguration metadata:Struct",
    SendMessageResponse: "payload.task:Task payload.message:Message",
    StreamResponse: `payload.task:Task payload.message:Message payload.status_update:TaskStatusUpdateEvent
      payload.artifact_update:TaskArtifactUpdateEvent`,
    GetTaskRequest: "tenant id history_length:int32?",
    ListTasksRequest: `tenant context_id status:TaskState page_size:int32? page_token history_length:int32?
      status_timestamp_after:Timestamp include_artifacts:bool?`,
    ListTasksResponse: "tasks:Task[] next_page_token page_size:int32 total_size:int32",
    CancelTaskRequest: "tenant id metadata:Struct",
    SubscribeToTaskRequest: "tenant id",

    AuthenticationInfo: "scheme credentials",
    [PUSH_CONFIG]: "tenant id task_id url token authentication:AuthenticationInfo",
    [`Get${PUSH_CONFIG}Request`]: "tenant task_id id",
    [`Delete${PUSH_CONFIG}Request`]: "tenant task_id id",
    [`List${PUSH_CONFIG}sRequest`]: "task_id page_size:int32 page_token tenant",
    [`List${PUSH_CONFIG}sResponse`]: `configs:${PUSH_CONFIG}[] next_page_token`,

    GetExtendedAgentCardRequest: "tenant",
    AgentCard: `name description supported_interfaces:AgentInterface[] provider:AgentProvider version documentation_url?
      capabilities:AgentCapabilities security_schemes:SecurityScheme{} security_requirements:SecurityRequirement[]
      default_input_modes[] default_output_modes[] skills:AgentSkill[] signatures:AgentCardSignature[] icon_url?`,
    AgentInterface: "url protocol_binding tenant protocol_version",
    AgentProvider: "url organization",
    AgentCapabilities: "streaming:bool? push_notifications:bool? extensions:AgentExtension[] extended_agent_card:bool?",
    AgentExtension: "uri description required:bool params:Struct",
    AgentSkill:
      "id name description tags[] examples[] input_modes[] output_modes[] security_requirements:SecurityRequirement[]",
    AgentCardSignature: "protected signature header:Struct",
    StringList: "list[]",
    SecurityRequirement: "schemes:StringList{}",
    SecurityScheme: `scheme.http_auth_security_scheme:HTTPAuthSecurityScheme=2
      scheme.mtls_security_scheme:MutualTlsSecurityScheme=5`,
    HTTPAuthSecurityScheme: "description scheme bearer_format",
    MutualTlsSecurityScheme: "description",
  },
};
