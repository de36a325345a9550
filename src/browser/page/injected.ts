// The entry of the isolated world.

import { getTarget, TargetDetached } from "./actions/targets.ts";
import * as api from "./api.ts";
import { ActionError } from "./dom.ts";
import "./signals/relay.ts";

export type PageReply = { value: unknown } | { refusal: string; gone: boolean };

const methods = { ...api };

export type PageApi = typeof methods;

async function call(name: keyof PageApi, ...args: unknown[]): Promise<PageReply> {
  try {
    return { value: await (methods[name] as (...given: unknown[]) => unknown)(...args) };
  } catch (error) {
    if (error instanceof ActionError) return { refusal: error.message, gone: error instanceof TargetDetached };
    throw error;
  }
}

Object.assign(globalThis, { errand: { call, getTarget } });
