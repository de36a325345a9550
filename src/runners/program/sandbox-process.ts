// The process that holds one program's QuickJS. GUEST and WATCHDOG are guest.ts and watchdog.ts, bundled.
import variant from "@jitl/quickjs-singlefile-mjs-release-sync";
import { newQuickJSWASMModuleFromVariant, newVariant, type QuickJSHandle } from "quickjs-emscripten-core";
import { nestsDeeper } from "../../core/json.ts";
import { LIMITS } from "../../core/limits.ts";
import { compile } from "./compile.ts";
import { CPU_SECS, type FromSandbox, lineIn, MEMORY_MIB, OUT_OF_CPU, type ToSandbox } from "./protocol.ts";

declare const GUEST: string;
declare const WATCHDOG: string;

const PAGES_PER_MIB = 16;
const STACK_BYTES = 512 * 1024;
const OUT_OF_MEMORY = `It used over ${MEMORY_MIB} MiB of memory.`;

const watchdog = new Worker(URL.createObjectURL(new Blob([WATCHDOG], { type: "text/javascript" })));

// QuickJS's own memory limit does not count typed arrays.
const wasmMemory = new WebAssembly.Memory({ initial: 16 * PAGES_PER_MIB, maximum: MEMORY_MIB * PAGES_PER_MIB });
const vm = (await newQuickJSWASMModuleFromVariant(newVariant(variant, { wasmMemory }))).newContext();
vm.runtime.setMaxStackSize(STACK_BYTES);
vm.evalCode(GUEST, "errand").unwrap();
const guest = vm.getProp(vm.global, "__errand");
vm.evalCode("delete globalThis.__errand");

let deadline = 0;
let interrupted = false;
let bytesSent = 0;

function cpuSecs(): number {
  const { user, system } = process.threadCpuUsage();
  return (user + system) / 1e6;
}

vm.runtime.setInterruptHandler(() => {
  interrupted ||= cpuSecs() > deadline;
  return interrupted;
});

function callGuest(method: string, ...args: QuickJSHandle[]): QuickJSHandle {
  try {
    return vm.callMethod(guest, method, args).unwrap();
  } finally {
    for (const handle of args) handle.dispose();
  }
}

/** Lets the program run up to its next call, or to its end. What it sends is held to the limits of a request. */
function advance(message: ToSandbox): FromSandbox {
  if (message.type === "reply") callGuest("reply", vm.newString(message.json));
  else {
    const program = vm.evalCode(compile(message.code), "program", { type: "global" }).unwrap();
    callGuest("start", vm.newString(JSON.stringify([message.tools, message.input])), program);
  }
  vm.runtime.executePendingJobs().unwrap();
  const json = callGuest("next").consume(vm.getString);
  bytesSent += Buffer.byteLength(json);
  const next: FromSandbox = JSON.parse(json);
  if (bytesSent > LIMITS.bodyBytes) {
    return { type: "threw", message: `Its arguments and result come to over ${LIMITS.bodyBytes / 2 ** 20} MiB.` };
  }
  if (!nestsDeeper(next, LIMITS.jsonDepth)) return next;
  return { type: "threw", message: `A value is nested over ${LIMITS.jsonDepth} deep.` };
}

function step(message: ToSandbox): FromSandbox {
  deadline = cpuSecs() + CPU_SECS;
  watchdog.postMessage(process.cpuUsage());
  let next: FromSandbox;
  try {
    next = advance(message);
  } catch (thrown) {
    // The parser's errors have `loc`, and end in a line and column that count what was put around the code.
    const { name, message, stack, loc } = ((thrown as Error).cause ?? thrown) as Error & { loc?: { line: number } };
    next = {
      type: "threw",
      message: `${name}: ${message}`.replace(/ \(\d+:\d+\)$/, ""),
      line: loc?.line ?? lineIn(stack),
    };
  }
  if (interrupted) return { type: "threw", message: OUT_OF_CPU, line: "line" in next ? next.line : undefined };
  // With no memory left, QuickJS may not even be able to make the error.
  const isFull = wasmMemory.buffer.byteLength > MEMORY_MIB * 2 ** 20 * 0.9;
  const ranOut = next.type === "threw" && !next.kind && (isFull || next.message === "InternalError: out of memory");
  return ranOut ? { ...(next as FromSandbox & { type: "threw" }), message: OUT_OF_MEMORY } : next;
}

process.on("message", (message: ToSandbox) => process.send?.(step(message)));
