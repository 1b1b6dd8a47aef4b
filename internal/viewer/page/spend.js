const MOST_SPENDERS = 5;

// Spend is in dollars where any price is known, and otherwise in tokens.
function measure(run) {
  if (run.usage.cost_usd > 0) return { of: (usage) => usage.cost_usd ?? 0, column: "cost", spell: dollars };
  return { of: (usage) => usage.total, column: "tokens", spell: (n) => `${rough(n)} tokens` };
}

function spendCard(run) {
  const { of, spell } = measure(run), total = of(run.usage);
  if (!total) return card("Spend", el("p.soft", "No model use is recorded."));
  const spenders = new Map();
  const add = (name, amount) => amount > total / 1e5 && spenders.set(name, (spenders.get(name) ?? 0) + amount);
  run.stages.forEach((stage) => add(stage.stage, of(stage.usage)));
  run.fanouts.forEach((fanout) => add(fanout.stage, of(fanout.items.usage)));
  const unplaced = total - [...spenders.values()].reduce((sum, amount) => sum + amount, 0);
  if (unplaced > total / 1000) add(run.calls.length ? "subflows" : "unfinished items", unplaced);
  const ranked = [...spenders].sort(([, a], [, b]) => b - a);
  const others = ranked.splice(MOST_SPENDERS);
  if (others.length) ranked.push([plural(others.length, "other"), others.reduce((sum, [, amount]) => sum + amount, 0)]);
  return card("Spend",
    run.fanouts.length > 0 && el("canvas.chart", { role: "img", "aria-label": "Spend over time, as stages and items ended" }),
    ranked.map(([name, amount]) => el(".stack.tight",
      el(".row", el("span.clip", name), el("span.soft.push", spell(amount))),
      el(".meter", el("", { style: { width: percent(amount / total) } })))));
}

// drawSpend draws the running total, counting work at the moment it ended.
function drawSpend(canvas, run) {
  const { context, width, height, colour } = pen(canvas), { of, column } = measure(run);
  const amounts = new Float64Array(width + 1), length = Math.max(run.until - run.start, 1);
  const add = (time, amount) => (amounts[Math.min(Math.max(Math.round(((time - run.start) / length) * width), 0), width)] += amount || 0);
  run.stages.forEach((stage) => add(stage.end ?? run.until, of(stage.usage)));
  for (const { items, start } of run.fanouts) {
    for (let i = 0; i < items.total; i++) add(start + items.start[i] + items.duration[i], items[column][i]);
  }
  let sum = 0;
  amounts.forEach((amount, x) => context.lineTo(x, height - 1 - ((sum += amount) / of(run.usage)) * (height - 2)));
  context.strokeStyle = context.fillStyle = colour("running");
  context.lineWidth = 1.5;
  context.stroke();
  context.lineTo(width, height);
  context.lineTo(0, height);
  context.globalAlpha = 0.12;
  context.fill();
}
