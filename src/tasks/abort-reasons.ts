import { ErrandError } from "../core/error.ts";

export const SERVER_STOPPING = new ErrandError("unavailable", "The server stopped while this task was running.");
export const CONTEXT_CLOSED = new ErrandError("canceled", "The task's context was closed.");
export const CONTEXT_IDLE = new ErrandError("canceled", "The context was idle.");
export const CONTEXT_LOST = new ErrandError("unavailable", "The context's node lost its connection to the fleet.");
export const NODE_FULL = new ErrandError("unavailable", "The node is full, so another will run this task.");
export const NOT_STORED = new ErrandError("unavailable", "The task could not be stored.");

/** A turn that is aborted for one of these is not this node's to record. */
export const UNRECORDED: readonly unknown[] = [CONTEXT_LOST, NODE_FULL, NOT_STORED];
