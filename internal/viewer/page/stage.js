const TABS = { transcript: transcriptTab, prompt: promptTab, checks: checksTab, output: outputTab };

// stagePanel shows one repeat of a stage. detail is its document, or an Error.
function stagePanel(run, stage, detail, place) {
  const state = stageState(stage, run), usable = !(detail instanceof Error);
  const usual = !usable || detail.transcript.messages.length ? "transcript" : state === "done" ? "output" : "checks";
  const tab = Object.hasOwn(TABS, place.tab) ? place.tab : usual;
  const option = (name) => usable && detail.options.find((o) => o.name === name)?.value;
  return el(".stack",
    el("",
      el(".row", el("h2", stageName(stage)), pill(state, state === "failed" ? stage.ending.cause : STATE_WORDS[state]),
        el("a.close.push", { href: link({ child: run.child, stage: "" }), "aria-label": "Close" }, "×")),
      el("p.soft", facts(option("model"), stageFacts(stage, run)))),
    stage.ending?.reason && el(`p.notice.${state}`, stage.ending.reason.trim()),
    usable && detail.asides && el(".stack.tight", detail.asides.map((aside) => el("p.soft", capital(aside)))),
    el("nav.tabs", Object.keys(TABS).map((name) =>
      el("a", { href: stageLink(run, stage, { tab: name }), "aria-current": name === tab }, capital(name)))),
    usable ? TABS[tab](detail, (from) => stageLink(run, stage, { tab, from })) : trouble("This stage", detail));
}

const trouble = (what, error) => el("p.notice.limited", `${what} cannot be shown: ${error.message}.`);

function fileBody(file) {
  if (file.problem) return trouble(file.path, { message: file.problem });
  return [file.text && el("pre", file.text), file.cut && el("p.soft", `Only the start of ${count(file.bytes)} bytes is shown. The rest is in ${file.path}.`)];
}

const titled = (name, file) => file && el(".stack.tight", el("h3", name), fileBody(file));

function transcriptTab({ transcript: { messages, from, next, problem } }, pageLink) {
  return [
    from > 0 && el("p.soft", `From message ${count(from + 1)}. `, el("a", { href: pageLink(0) }, "Back to the start")),
    messages.map(messageView),
    !messages.length && !problem && el("p.soft", "This stage has no conversation with a model."),
    problem && trouble("The rest of the transcript", { message: problem }),
    next && (report ? el("p.soft", "Later messages were left out of this report.") : el("a", { href: pageLink(next) }, "Later messages")),
  ];
}

function messageView({ role, tool, failed, parts }) {
  const result = role === "toolResult";
  const speaker = result ? `Result of ${tool}` : role === "assistant" ? "Agent" : "To the agent";
  return el(`.message.stack.tight${failed ? ".failed" : role === "assistant" ? ".running" : ""}`,
    el("h3", speaker, failed && " (error)"),
    parts.map(({ type, name, text }) => {
      if (type === "thinking") return el("details", el("summary.soft", "Thinking"), el(".prose.soft", text));
      if (type === "toolCall") return el("pre", el("b", name), "\n", spellArguments(text));
      return el(result ? "pre" : ".prose", text.trimEnd());
    }));
}

// spellArguments shows strings as they are, since most are commands or files.
function spellArguments(json) {
  try {
    return Object.entries(JSON.parse(json)).map(([name, value]) => `${name}: ${typeof value === "string" ? value : JSON.stringify(value)}`).join("\n");
  } catch {
    return json; // cut short for its size
  }
}

function promptTab({ system, firstTurn, options }) {
  return [
    titled("System prompt", system), titled("First turn", firstTurn),
    !system && !firstTurn && el("p.soft", "No prompt was written for this stage."),
    options.length > 0 && el(".stack.tight", el("h3", "Options"),
      options.map(({ name, value, rung }) => el(".row", el("code", `${name}: ${value}`), el("span.soft", `from ${rung}`)))),
  ];
}

function checksTab({ attempts }) {
  if (!attempts.some(({ results, decisions }) => results.length || decisions)) return el("p.soft", "Nothing has been checked.");
  return attempts.map(({ results, decisions = [] }, i) => el(".stack.tight",
    el("h3", `Attempt ${i + 1}`),
    decisions.map(({ tool, decision, item, evidence, reason }) =>
      el(".prose", el("b", tool, item && ` ${item}`), " ", facts(decision, evidence, reason))),
    results.map(({ name, file, exit, capture }) => [
      el(".row", dot(exit === 0 ? "done" : "failed"), el("b", name), el("span.soft.clip", file),
        el("span.soft.push", exit === 0 ? "passed" : exit === null ? "killed" : `exit ${exit}`)),
      fileBody(capture),
    ])));
}

function outputTab({ output, sealed }) {
  if (!output) return el("p.soft", "No output is recorded.");
  return [
    output.verified && el("p.soft", facts(sealed ? "Sealed" : "Not accepted", plural(output.bytes, "byte"), "matches its recorded hash")),
    fileBody(output),
  ];
}
