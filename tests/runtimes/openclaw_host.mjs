// Stands in for OpenClaw: loads the plugin that the config names, and fires the hooks that it is
// sent as JSON lines. Each is answered, when it ends, by a line with the same id.

import { readFileSync } from "node:fs";
import { createInterface } from "node:readline";
import { pathToFileURL } from "node:url";

const config = JSON.parse(readFileSync(process.argv[2], "utf8"));
const entries = {};
const cancellers = {};
globalThis.aborted = [];

/** As in OpenClaw, the plugin is registered twice, and both get some of the events. */
async function load() {
  const handlers = {};
  const session = {
    getSessionEntry({ sessionKey }) {
      if (entries[sessionKey] === "damaged") throw new Error("the store is damaged");
      return entries[sessionKey] ?? undefined;
    },
    resolveStorePath: (_, { agentId }) => `/nowhere/agents/${agentId}/sessions/sessions.json`,
  };
  const resolveAgentWorkspaceDir = (_, agentId) => config.agents.entries[agentId].workspace;
  const entry = pathToFileURL(`${config.plugins.load.paths[0]}/index.js`);
  (await import(`${entry}?${Math.random()}`)).default.register({
    config,
    pluginConfig: config.plugins.entries.oversight.config,
    logger: console,
    runtime: { agent: { session, resolveAgentWorkspaceDir } },
    on: (hook, handler) => (handlers[hook] = handler),
    registerAgentToolResultMiddleware: (handler) => (handlers.middleware = handler),
  });
  return handlers;
}

const copies = [await load(), await load()];

for await (const line of createInterface({ input: process.stdin })) {
  const { id, hook, event, ctx, store, cancel } = JSON.parse(line);
  Object.assign(entries, store);
  cancellers[cancel]?.abort();
  cancellers[id] = new AbortController();
  const result = copies[id % 2][hook]?.(event, { ...ctx, abortSignal: cancellers[id].signal });
  Promise.resolve(result).then((result = null) =>
    console.log(JSON.stringify({ id, result, aborted: globalThis.aborted })),
  );
}
