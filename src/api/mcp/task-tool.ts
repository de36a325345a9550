import {
  acceptedContent,
  type CallToolResult,
  type InputRequiredResult,
  inputRequired,
  type Tool,
} from "@modelcontextprotocol/server";
import { Type } from "@sinclair/typebox";
import { joinChunks } from "../../core/chunks.ts";
import { ErrandError } from "../../core/error.ts";
import { progressLine } from "../../core/event.ts";
import { asJson, QUESTION_ID_KEY, readableText } from "../../core/message.ts";
import { evidenceOf } from "../../core/receipt.ts";
import { cautionLines } from "../../core/receipt-text.ts";
import { optional, schemaMismatch } from "../../core/schema.ts";
import { isSettled, isWaiting, type Task } from "../../core/task.ts";
import type { Settings } from "../../settings.ts";
import { dropNulls } from "../http/validation.ts";
import { TaskRequest, toSubmission } from "../task-request.ts";
import { toView } from "../task-view.ts";
import { callMessage, newTurn, progressSender } from "./call.ts";
import { capabilitiesOf, type McpClient, type ToolRequest } from "./client.ts";
import { failure, toResult } from "./content.ts";
import { fileParts, filesSchema, type McpFile } from "./files.ts";

const NAME = "run_browser_task";

function inputOf(client: McpClient) {
  const properties = {
    ...TaskRequest.properties,
    task: optional(Type.String({ minLength: 1 }), "What to do, or the answer to a question; or give tool"),
    task_id: optional(Type.String(), "Only with an answer: the task that asked"),
    files: Type.Optional(filesSchema(client)),
  };
  return Type.Object(properties, { additionalProperties: false });
}

/** On a port of its own, MCP reaches only MCP's contexts: another may hold one of the operator's logins. */
function namedContext({ separatePort }: McpClient, id: string): string {
  return separatePort && !id.startsWith("mcp-") ? `mcp-${id}` : id;
}

export function taskTool({ model, headlessScript }: Settings, client: McpClient): Tool {
  const steps =
    " It takes plain steps, such as: open URL, fill NAME with TEXT, click NAME, report the text, take a screenshot.";
  const description = "Runs a whole task in a real browser, and returns the answer and any files.";
  return {
    name: NAME,
    description: model || headlessScript ? description : description + steps,
    inputSchema: asJson(inputOf(client)) as Tool["inputSchema"],
  };
}

export async function runTask(call: ToolRequest): Promise<CallToolResult | InputRequiredResult> {
  const { deps, client, request, args } = call;
  const input = inputOf(client);
  dropNulls(args, input);
  const mismatch = schemaMismatch(input, args);
  if (mismatch) throw new ErrandError("invalid", `Bad arguments for ${NAME}: ${mismatch}`);
  const { service, settings } = deps;
  // The state is only the ids of a task and its question, and the service lets none but its owner use them.
  const [elicited, questionId, isApproval] = request.requestState<string>()?.split(" ") ?? [];
  // To turn down an approval's form is to decline.
  const answer = elicited && (acceptedContent(request.inputResponses, "question")?.answer ?? (isApproval && "no"));
  if (elicited && typeof answer !== "string") {
    await service.cancel(client.caller, elicited);
    return failure("The task's question was not answered, so the task was canceled.");
  }
  // A form's answer comes with the first call's arguments again, which the task has already.
  const given: TaskRequest & { task_id?: string; files?: McpFile[] } = elicited
    ? { task: answer as string, task_id: elicited }
    : args;
  const files = await fileParts(call, given.files);
  if (!Array.isArray(files)) return files;
  const { message: sent, options } = toSubmission(given, files, call.origin);
  const contextId = given.context_id && namedContext(client, given.context_id);
  const message =
    given.task_id || contextId
      ? { ...callMessage(call, sent.parts), taskId: given.task_id, contextId }
      : await newTurn(call, sent.parts);
  if (questionId) message.metadata = { ...message.metadata, [QUESTION_ID_KEY]: questionId };
  const submitted = await service.submit(client.caller, { message, options, keepContext: settings.singleContext });
  const task = await follow(call, submitted);

  if (isWaiting(task.state) && canElicit(call, task)) return elicit(task);
  return await taskResult(call, task);
}

/** Some clients show their model only the content, and others only the structured content, so each is whole. */
async function taskResult(call: ToolRequest, task: Task): Promise<CallToolResult> {
  const { id, artifacts, created_at, updated_at, ...view } = toView(task);
  const parts = task.artifacts.flatMap((artifact) => joinChunks(artifact.parts));
  const saved = parts.filter((part) => part.kind === "file");
  const files = await Promise.all(saved.map(async (it) => ({ name: it.filename, url: await call.client.link(it) })));
  const next = isWaiting(task.state)
    ? `Call ${NAME} again with the answer as "task" and with "task_id": "${id}".`
    : undefined;
  const result: CallToolResult =
    task.state === "succeeded"
      ? await toResult(call, parts)
      : next
        ? { content: [{ type: "text", text: `The task asks: ${view.question}\n${next}` }] }
        : failure(view.error || `The task was ${task.state}.`);
  const cautions = cautionLines(evidenceOf(task)).join("\n");
  if (cautions) result.content.push({ type: "text", text: cautions });
  return { ...result, structuredContent: asJson({ task_id: id, ...view, files, next }) };
}

/** Reports progress until the task settles, and cancels it if the client gives up. */
async function follow(call: ToolRequest, task: Task): Promise<Task> {
  const {
    deps: { service },
    client,
    request,
  } = call;
  const report = progressSender(call);
  for await (const event of report ? service.events(task, task.seq, request.signal) : []) {
    if (event.type === "status" && isSettled(event.state)) break;
    const line = progressLine(event);
    if (line) await report?.(line);
  }
  const settled = await service.wait(task, request.signal);
  return request.signal.aborted ? await service.cancel(client.caller, task.id) : settled;
}

/** Whether the client can put the question to its user. Forms must not be used for credentials. */
function canElicit(call: ToolRequest, { state }: Task): boolean {
  const { elicitation } = capabilitiesOf(call);
  return Boolean(elicitation && (elicitation.form || !elicitation.url)) && state === "input-required";
}

function elicit({ id, statusMessage }: Task): InputRequiredResult {
  const isApproval = statusMessage?.metadata?.approval !== undefined;
  const form = inputRequired.elicit({
    message: readableText(statusMessage?.parts ?? []),
    requestedSchema: {
      type: "object",
      properties: { answer: { type: "string", title: "Answer" } },
      required: ["answer"],
    },
  });
  return inputRequired({
    inputRequests: { question: form },
    requestState: `${id} ${statusMessage?.id}${isApproval ? " approval" : ""}`,
  });
}
