// oversight's plugin for OpenClaw. It decides nothing: it passes each event of a connected
// workspace to `oversight hook openclaw`, and carries out the answer.

import { GATE_MS, REPORT_MS, failure, runHook } from "./hook.js";
import { placeOf } from "./places.js";
import { abortTurn, endTurn, markHalted, turnOf } from "./turns.js";

// OpenClaw loads several copies of a plugin into one process, and spreads the events among them.
const sessions = (globalThis[Symbol.for("oversight.sessions.1")] ??= new Map());

const MAY_HOLD = { timeoutMs: GATE_MS + 10_000 };
const MOST_REFUSALS_KEPT = 200;
const LONGEST_OUTPUT = 4000;

function register(api) {
  /** Waits for the reports before it, so that the journal has things in their order. */
  async function ask({ workspace, where, root }, hook, event, ctx) {
    await root.reports;
    return runHook(
      workspace,
      { hook, event, ctx: essentials(ctx), where, changesParams: true },
      GATE_MS,
      ctx.abortSignal,
    );
  }

  function report({ workspace, where, root }, hook, event, ctx) {
    const send = async () => {
      const answer = await runHook(
        workspace,
        { hook, event, ctx: essentials(ctx), where },
        REPORT_MS,
      );
      if (answer.block) api.logger.warn(answer.blockReason);
    };
    root.reports = (root.reports ?? Promise.resolve()).then(send);
    return root.reports;
  }

  async function openTurn(place, { prompt }, ctx) {
    const turn = turnOf(place, ctx.runId, api.logger);
    const answer = await ask(place, "before_agent_run", { prompt }, ctx);
    if (answer.context) place.session.notes.push(answer.context);
    if (answer.block) markHalted(turn);
    return answer;
  }

  /** Handles a hook in connected workspaces only. If it throws, OpenClaw is told `refusal`. */
  function on(hook, handle, { about = (_, ctx) => ctx, refusal, options } = {}) {
    const handler = async (event, ctx = {}) => {
      try {
        const place = placeOf(api, sessions, about(event, ctx));
        return place ? await handle(place, event, ctx) : undefined;
      } catch (error) {
        api.logger.error(`oversight failed in ${hook}: ${error?.stack ?? error}`);
        return refusal?.(failure(error));
      }
    };
    api.on(hook, handler, options);
  }

  // Only this hook can add to a prompt, and only the next can block it. One question serves both.
  on(
    "before_prompt_build",
    async (place, event, ctx) => {
      const answer = await openTurn(place, event, ctx);
      turnOf(place, ctx.runId, api.logger).opening = answer;
      const notes = answer.block ? "" : takeNotes(place.session);
      return notes ? { appendContext: notes } : undefined;
    },
    { options: MAY_HOLD },
  );

  on(
    "before_agent_run",
    async (place, event, ctx) => {
      const turn = turnOf(place, ctx.runId, api.logger);
      const answer = turn.opening ?? (await openTurn(place, event, ctx));
      turn.opening = undefined;
      const origin = ctx.inputProvenance?.kind ?? "external_user";
      if (ctx.trigger === "user" && origin === "external_user") {
        place.session.ownerSpokeLast = event.senderIsOwner === true;
      }
      return answer.block ? blockedRun(answer) : { outcome: "pass" };
    },
    { refusal: blockedRun, options: MAY_HOLD },
  );

  on(
    "before_tool_call",
    async (place, event, ctx) => {
      const { session } = place;
      const turn = ctx.runId ? turnOf(place, ctx.runId, api.logger) : undefined;
      const answer = await ask(place, "before_tool_call", event, ctx);
      if (answer.context) session.notes.push(answer.context);
      if (answer.params) answer.block = false;
      const others = (session.refused ?? []).filter((id) => id !== event.toolCallId);
      session.refused = answer.block
        ? [...others.slice(-MOST_REFUSALS_KEPT), event.toolCallId]
        : others;
      if (answer.halt && turn) await abortTurn(session, turn, api.logger);
      if (answer.block) return blockedCall(answer);
      return answer.params && { params: answer.params };
    },
    { refusal: blockedCall, options: MAY_HOLD },
  );

  on("after_tool_call", (place, event, ctx) => {
    const refused = place.session.refused?.includes(event.toolCallId) === true;
    return report(
      place,
      "after_tool_call",
      { ...event, result: outcomeOf(event.result), refused },
      ctx,
    );
  });

  on("agent_end", (place, { success, error, messages }, ctx) => {
    const { turn } = place.session;
    const isCurrent = turn?.runId === ctx.runId;
    if (isCurrent) endTurn(place.session);
    const halted = isCurrent && turn?.halted === true;
    const last = messages?.slice?.(-1).filter((message) => message?.role === "assistant");
    return report(place, "agent_end", { halted, success, error, messages: last }, ctx);
  });

  on("session_start", (place, _, ctx) => report(place, "session_start", {}, ctx));

  on("session_end", (place, _, ctx) => {
    if (place.session.turn?.sessionId === ctx.sessionId) endTurn(place.session);
    return report(place, "session_end", {}, ctx);
  });

  for (const hook of ["subagent_spawned", "subagent_ended"]) {
    const about = (event, { requesterSessionKey }) => ({
      sessionKey: event.childSessionKey ?? event.targetSessionKey,
      label: event.label,
      requesterSessionKey,
    });
    on(hook, (place, _, ctx) => report(place, hook, {}, ctx), { about });
  }

  // Within a turn, a tool's result is the only way to tell the agent something.
  api.registerAgentToolResultMiddleware?.(
    ({ result }, ctx) => {
      const session = sessions.get(ctx.sessionKey);
      const text = session && Array.isArray(result?.content) ? takeNotes(session) : "";
      return text
        ? { result: { ...result, content: [...result.content, { type: "text", text }] } }
        : undefined;
    },
    { runtimes: ["openclaw"] },
  );
}

function blockedCall({ blockReason }) {
  return { block: true, blockReason };
}

function blockedRun({ blockReason }) {
  return { outcome: "block", reason: blockReason, message: blockReason };
}

function takeNotes(session) {
  return session.notes
    .splice(0)
    .map((note) => `[oversight] ${note}`)
    .join("\n");
}

function essentials({ trigger, inputProvenance, requester, channelId }) {
  return { trigger, inputProvenance, requester, channelId };
}

/** How a call ended, without its output, which may be huge. */
function outcomeOf(result) {
  const { status, exitCode, aggregated } = result?.details ?? {};
  const output =
    exitCode && typeof aggregated === "string" ? aggregated.slice(-LONGEST_OUTPUT) : undefined;
  return { details: { status, exitCode, aggregated: output } };
}

export default { id: "oversight", name: "oversight", register };
