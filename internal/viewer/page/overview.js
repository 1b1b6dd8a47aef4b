function title(run) {
  return [run.assembly.split("/").at(-1), run.flow].filter(Boolean).join(" / ");
}

function bar(trail) {
  const crumbs = trail.map(({ child, name }) => [el("span.soft", "/"), el("a.clip", { href: link({ child }) }, name)]);
  return [el("span.brand", "bot"), crumbs, report && el("span.soft.push.clip", `Report written ${moment(report.written)}`)];
}

function verdict(run) {
  const state = stateOf(run.ending, run.live);
  const words = { done: "Succeeded", failed: run.ending?.cause, interrupted: run.ending ? "Interrupted" : "Crashed", running: report ? "Was running" : "Running" };
  return run.hold ? pill("limited", capital(run.hold)) : pill(state, capital(words[state]));
}

function overview(run, name, chosen) {
  return [
    el("",
      el(".row.wrap", el("h1", name), verdict(run)),
      el("p.soft", facts(run.child && `Subflow ${run.flow}`, `Started ${moment(run.start)}`,
        run.continuedFrom && `resumes ${run.continuedFrom}`, run.scripted && "scripted model"))),
    endingNotice(run),
    el(".figures", figures(run)),
    el("nav.flow", { "aria-label": "Flow" }, stepsOf(run).map((step) => el(".step", stepNode(step, run, chosen)))),
  ];
}

function endingNotice({ ending, endedAt, live }) {
  if (!ending) return !live && el("p.notice.interrupted", "The run's process is gone, and its record has no ending. What was under way shows as interrupted.");
  if (ending.cause === "success") return null;
  return el(`p.notice.${stateOf(ending)}`, el("b", ending.cause, endedAt && ` at ${endedAt}`), ending.reason && `: ${ending.reason.trim()}`);
}

function figures(run) {
  const figure = (label, value, note) => el(".card", el("h3", label), el(".figure", value), el(".soft.clip", { title: note }, note));
  const sum = (of) => run.fanouts.reduce((total, fanout) => total + of(fanout), 0);
  const total = sum((f) => f.total), done = sum((f) => f.items.counts.done), failed = sum((f) => f.items.counts.failed);
  const left = Math.max(0, ...run.fanouts.map((f) => f.left ?? 0));
  const { usage } = run, priced = usage.cost_usd != null;
  const bound = run.live ? "so far" : run.partial && "at least; some use may be unrecorded";
  const kinds = [["in", usage.input], ["out", usage.output], ["cached", usage.cache_read + usage.cache_write]];
  return [
    total > 0 && figure("Items done", count(done), facts(`of ${count(total)}`, failed > 0 && `${count(failed)} failed`)),
    figure("Time", duration(run.until - run.start), left ? `about ${duration(left)} left` : run.live ? "so far" : run.ending && `exit ${run.ending.exit}`),
    figure("Tokens", rough(usage.total), bound || facts(kinds.map(([kind, n]) => n > 0 && `${rough(n)} ${kind}`))),
    figure("Cost", priced ? dollars(usage.cost_usd) : "–", priced ? bound || "at listed prices" : usage.total > 0 && "no price is known"),
  ];
}

// stepsOf puts what the record holds under the steps of the flow, in order.
function stepsOf(run) {
  const steps = new Map();
  const step = (path) => {
    const name = path.split("/")[0];
    if (!steps.has(name)) steps.set(name, { name, stages: [], fanouts: [], containers: [] });
    return steps.get(name);
  };
  run.steps.forEach(({ name, kind }) => (step(name).kind = kind));
  for (const kind of ["stages", "fanouts", "containers"]) run[kind].forEach((row) => step(row.stage)[kind].push(row));
  return [...steps.values()].sort((a, b) => parseInt(a.name) - parseInt(b.name));
}

function node(tag, state, attributes, name, note, ...more) {
  return el(`${tag}.node.${state}`, attributes,
    el(".row", { title: STATE_WORDS[state] }, dot(state), el("b.clip", name)),
    el(".soft.clip", { title: note }, facts(state !== "done" && STATE_WORDS[state], note)), more);
}

function stepNode({ name, kind, stages, fanouts, containers }, run, chosen) {
  const short = (path) => (path.startsWith(name + "/") ? path.slice(name.length + 1) : path);
  const inner = [
    ...stages.map((stage) => node("a", stageState(stage, run), { href: stageLink(run, stage), "aria-current": stage === chosen },
      short(stageName(stage)), stageFacts(stage, run))),
    ...fanouts.map((fanout) => node("div", stateOf(fanout.ending, run.live), {},
      short(fanout.stage), `${count(fanout.total)} × ${fanout.subflow}`)),
  ];
  const closed = containers.findLast((container) => container.stage === name);
  if (inner.length === 1 && !closed && (stages[0] ?? fanouts[0]).stage === name) return inner[0];
  if (!inner.length && !closed) return node("div", run.live ? "pending" : "skipped", {}, name, kind !== "stage" && kind);
  const states = [...stages.map((stage) => stageState(stage, run)), ...fanouts.map((fanout) => stateOf(fanout.ending, run.live))];
  let state = ["running", "limited", "failed", "interrupted"].find((worst) => states.includes(worst)) ?? "done";
  if (closed?.failed || (stateOf(run.ending) === "failed" && run.endedAt === name)) state = "failed";
  return node("div", state, {}, name, facts(kind ?? closed?.kind, closed?.note), el(".stack.tight", inner));
}

function callsCard(run) {
  return run.calls.length > 0 && card("Subflow calls", run.calls.map((call) => {
    const state = call.child ? stateOf(call.ending, run.live) : "skipped", name = `${call.flow} #${call.call}`;
    return el(".row", dot(state), call.child ? el("a", { href: childLink(run, call.child) }, name) : name,
      el("span.soft.clip", facts(`from ${stageName(call)}`, STATE_WORDS[state], call.reason)));
  }));
}
