const MOST_LANES = 500;

function timelineCard(run) {
  const length = Math.max(run.until - run.start, 1);
  const span = (state, from, to) =>
    el(`.span.${state}`, { title: duration(to - from), style: { left: `min(${percent((from - run.start) / length)}, 100% - 3px)`, width: percent((to - from) / length) } });
  const stageLane = (stage) => [
    el("a.clip", { href: stageLink(run, stage) }, stageName(stage)),
    el(".lane", stage.attempts.map((from, i) => {
      const next = stage.attempts[i + 1];
      return next ? span("limited", from, next) : span(stageState(stage, run), from, stage.end ?? run.until);
    })),
  ];
  const fanoutLane = (fanout, i) => [
    el(".clip", fanout.stage, el(".soft", plural(fanout.total, "item"))),
    el(".lane", el("canvas", {
      "data-fanout": i, role: "img", "aria-label": `When each item of ${fanout.stage} ran`,
      style: { height: `${Math.min(Math.max(fanout.total * 9, 36), 120)}px` },
    })),
  ];
  const lanes = [
    ...run.stages.filter((stage) => !stage.carried).map((stage) => [stage.attempts[0], () => stageLane(stage)]),
    ...run.fanouts.map((fanout, i) => [fanout.start, () => fanoutLane(fanout, i)]),
  ].sort(([a], [b]) => a - b);
  return card("Timeline",
    el(".lanes", lanes.slice(0, MOST_LANES).map(([, lane]) => lane()),
      el(""), el(".axis.soft", [0, 0.5, 1].map((share) => el("span", share ? duration(length * share) : "0")))),
    lanes.length > MOST_LANES && el("p.soft", `The first ${MOST_LANES} of ${count(lanes.length)} stages.`));
}

// drawItemTimes draws a bar for each item, in call order from the top. Where
// items share a row of pixels they share a bar, and a failure marks its end.
function drawItemTimes(canvas, run) {
  const fanout = run.fanouts[canvas.dataset.fanout], { items } = fanout;
  const { context, width, height, colour } = pen(canvas);
  const scale = width / Math.max(run.until - run.start, 1), elapsed = (fanout.end ?? run.until) - fanout.start;
  const rows = Math.min(items.total, height), pitch = height / rows, crowded = rows < items.total;
  for (const state of ["done", "interrupted", "running", "limited", "failed"]) {
    const from = new Float64Array(rows).fill(Infinity), to = new Float64Array(rows), code = STATE[state];
    for (let i = 0; i < items.total; i++) {
      if (items.state[i] !== code || items.start[i] < 0) continue;
      const row = Math.floor((i * rows) / items.total), start = fanout.start - run.start + items.start[i];
      from[row] = Math.min(from[row], start);
      to[row] = Math.max(to[row], start + items.took(i, elapsed));
    }
    context.fillStyle = colour(state);
    from.forEach((start, row) => {
      const right = to[row] * scale, left = crowded && state === "failed" ? right : start * scale;
      if (start < Infinity) context.fillRect(Math.min(left, right - 2), row * pitch, Math.max(right - left, 2), pitch > 3 ? pitch - 2 : Math.max(pitch, 2));
    });
  }
}
