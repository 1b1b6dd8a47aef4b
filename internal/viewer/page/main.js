const POLL_INTERVAL = 1000;

const screenState = { child: null, run: null, panel: null, turn: Promise.resolve(), timer: 0 };
const fanoutViews = new Map(); // by child directory and stage

function main() {
  addEventListener("hashchange", refresh);
  addEventListener("keydown", ({ key }) => key === "Escape" && document.querySelector("#stage:not([hidden]) .close")?.click());
  document.addEventListener("visibilitychange", refresh);
  matchMedia("(prefers-color-scheme: dark)").addEventListener("change", paint);
  new ResizeObserver(() => requestAnimationFrame(paint)).observe(document.querySelector("main"));
  refresh();
}

// refresh takes turns, since each answer builds on the one before.
function refresh() {
  screenState.turn = screenState.turn.then(async () => {
    clearTimeout(screenState.timer);
    const place = route(), child = place.child ?? "";
    if (child !== screenState.child) leave(child);
    const error = await render(child, place).catch((caught) => caught);
    show(byId("notices"), error && trouble(screenState.run ? "The latest of this run" : "This run", error), !child && omissions());
    const live = (screenState.run ?? runs.get(""))?.live;
    if (live && !report && !document.hidden) screenState.timer = setTimeout(refresh, POLL_INTERVAL);
  });
}

function leave(child) {
  Object.assign(screenState, { child, run: null, panel: null });
  for (const id of ["overview", "fanouts", "details"]) byId(id).replaceChildren();
  byId("stage").hidden = byId("tip").hidden = true;
  scrollTo(0, 0);
}

function omissions() {
  return report?.leftOut.length > 0 && el("p.notice.skipped", `To stay small, this report leaves out ${report.leftOut.join("; ")}.`);
}

async function render(child, place) {
  const trail = [];
  let run;
  try {
    for (const dir of lineage(child)) {
      const crumb = { child: dir, name: run && childName(run, dir) };
      trail.push(crumb);
      run = (dir !== child && runs.get(dir)) || (await loadRun(dir));
      crumb.name ??= run.run;
    }
  } finally {
    show(byId("bar"), bar(trail));
  }
  const name = run.child ? trail.at(-1).name : title(run), stage = chosenStage(run, place);
  screenState.run = run;
  document.title = inert(`${name} · bot`);
  await renderStage(run, stage, place);
  show(byId("overview"), overview(run, name, stage));
  show(byId("details"), el(".split", timelineCard(run), spendCard(run)), callsCard(run), run.request && card("Request", fileBody(run.request)));
  paint();
}

async function renderStage(run, stage, place) {
  const panel = byId("stage"), from = Number(place.from ?? 0);
  if (stage) {
    const key = stageLink(run, stage, { from }), kept = screenState.panel;
    const detail = kept?.key === key && kept.final ? kept.detail : await loadStage(run.child, stage, from).catch((error) => error);
    if (kept?.key !== key) panel.replaceChildren();
    screenState.panel = { key, detail, final: (stage.ending || !run.live) && !(detail instanceof Error) };
    show(panel, stagePanel(run, stage, detail, place));
  }
  panel.hidden = !stage;
}

// paint draws what depends on the window's size and theme.
function paint() {
  const { run } = screenState;
  if (!run) return;
  for (const fanout of run.fanouts) {
    const key = `${run.child} ${fanout.stage}`;
    if (!fanoutViews.has(key)) fanoutViews.set(key, new FanoutView());
    const view = fanoutViews.get(key);
    if (!view.root.isConnected) byId("fanouts").append(view.root);
    view.update(run, fanout);
  }
  document.querySelectorAll("canvas[data-fanout]").forEach((canvas) => drawItemTimes(canvas, run));
  document.querySelectorAll("canvas.chart").forEach((canvas) => drawSpend(canvas, run));
}
