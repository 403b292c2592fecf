// Finds the root session, the folder and the connected workspace of a hook's session.

import { realpathSync } from "node:fs";
import { homedir } from "node:os";
import path from "node:path";

const DEEPEST = 32;
const MOST_REMEMBERED = 5000;

/** Returns null for a session in no connected workspace, and throws if that cannot be told. */
export function placeOf(api, sessions, ctx) {
  const own = refresh(
    api,
    sessions,
    ctx.sessionKey ?? `agent:${ctx.agentId ?? "main"}:unnamed`,
    ctx,
  );
  const line = [own];
  while (line[0].parentKey) {
    if (line.length > DEEPEST) throw new Error(`${own.key} has more than ${DEEPEST} ancestors`);
    line.unshift(refresh(api, sessions, line[0].parentKey, {}));
  }
  // From the root down, so that a sub-agent sent to another folder stays in its parent's run.
  const connected = api.pluginConfig?.workspaces ?? [];
  // The entry of `connect --user` is for any folder, so it counts only where no other does.
  const forUser = connected.find(({ root }) => root === path.sep);
  const projects = connected.filter((entry) => entry !== forUser);
  const workspace =
    line
      .flatMap((session) => [session.cwd, session.workspaceDir, session.agentWorkspace])
      .map((folder) => folder && connectedAt(projects, folder))
      .find(Boolean) ?? forUser;
  if (!workspace) return null;
  const [root] = line;
  const isRoot = own === root;
  // A sub-agent stays with the session that started it, even if that one is reset meanwhile.
  if (!isRoot) own.rootId ??= line.at(-2).rootId ?? root.id;
  const where = {
    session: `${root.key}#${(isRoot ? root.id : own.rootId) ?? ""}`,
    database: databaseOf(api, root.agentId),
    agent: isRoot ? null : own.key,
    parent: line.length > 2 ? own.parentKey : null,
    label: isRoot ? "" : (own.label ?? ""),
    cwd: own.cwd ?? own.workspaceDir ?? own.agentWorkspace,
    pid: process.pid,
    owners: api.config?.commands?.ownerAllowFrom ?? [],
    ownerSpokeLast: own.ownerSpokeLast === true,
  };
  return { workspace, where, session: own, root };
}

/** What is known of a session is kept, because its entry may be deleted before its last hook. */
function refresh(api, sessions, key, ctx) {
  const agentId = /^agent:([^:]+):/.exec(key)?.[1] ?? ctx.agentId ?? "main";
  const session = sessions.get(key) ?? { key, agentId, notes: [] };
  sessions.delete(key);
  sessions.set(key, session);
  if (sessions.size > MOST_REMEMBERED) sessions.delete(sessions.keys().next().value);

  const entry = api.runtime.agent.session.getSessionEntry({ agentId, sessionKey: key });
  session.id = ctx.sessionId ?? entry?.sessionId ?? session.id;
  session.parentKey ??= entry?.spawnedBy ?? ctx.requesterSessionKey;
  session.label = entry?.label ?? ctx.label ?? session.label;
  if (entry || !session.cwd) session.cwd = entry?.spawnedCwd ?? configuredCwd(api.config, agentId);
  session.workspaceDir = ctx.workspaceDir ?? session.workspaceDir ?? entry?.spawnedWorkspaceDir;
  session.agentWorkspace = api.runtime.agent.resolveAgentWorkspaceDir(api.config, agentId);
  return session;
}

/** An agent may keep its memory in one folder, its workspace, and run its tools in another. */
function configuredCwd(config, agentId) {
  const { entries = {}, defaults } = config?.agents ?? {};
  const own = Object.entries(entries).find(([id]) => id.toLowerCase() === agentId)?.[1];
  const cwd = own?.cwd?.trim() || defaults?.cwd?.trim();
  const home = process.env.OPENCLAW_HOME || homedir();
  return cwd ? path.resolve(cwd.replace(/^~(?=\/|$)/, () => home)) : undefined;
}

function connectedAt(workspaces, folder) {
  const real = path.join(resolved(folder), path.sep);
  const around = workspaces.filter(({ root }) => real.startsWith(path.join(root, path.sep)));
  return around.sort((a, b) => b.root.length - a.root.length)[0];
}

/** With links followed, as far as the folder exists yet. */
function resolved(folder) {
  try {
    return realpathSync.native(folder);
  } catch {
    const above = path.dirname(folder);
    return above === folder ? folder : path.join(resolved(above), path.basename(folder));
  }
}

/** OpenClaw still names a store by its former JSON file, and derives the database from that. */
function databaseOf(api, agentId) {
  const store = api.runtime.agent.session.resolveStorePath(api.config?.session?.store, { agentId });
  const { dir, base, name } = path.parse(store);
  if (base !== "sessions.json") return path.join(dir, `${name}.sqlite`);
  const isUsual = /(^|\/)agents\/[^/]+\/sessions$/.test(dir);
  return path.join(dir, isUsual ? "../agent" : ".", "openclaw-agent.sqlite");
}
