// A page reads from the server that sent it, or from the report that it is.
const report = byId("data").textContent ? JSON.parse(byId("data").textContent) : null;

async function ask(resource, query, key) {
  let answer;
  if (report) {
    answer = report.documents[key] ?? { error: "it was left out of this report to keep the file small; bot run view has all of it" };
  } else {
    answer = await fetch(`${resource}?${new URLSearchParams(query)}`).then((response) => response.json())
      .catch(() => ({ error: "bot run view is no longer answering; start it again for a new address" }));
  }
  if (answer.error) throw new Error(answer.error);
  return answer;
}

function loadStage(child, stage, from) {
  return ask("stage", { child, stage: stage.stage, repeat: stage.repeat, from }, `stage ${child} ${stage.stage} ${stage.repeat}`);
}

const runs = new Map(); // by child directory; "" is the root

// loadRun gives a record as it is now, asking only for what has changed.
async function loadRun(child) {
  const known = runs.get(child);
  if (known && (report || !known.live)) return known;
  const run = await ask("run", { child, since: known?.version ?? 0 }, `run ${child}`);
  run.child = child;
  run.request ??= known?.request;
  run.fanouts.forEach((fanout, i) => {
    fanout.items = known?.fanouts[i]?.items ?? new Items(fanout.total);
    fanout.items.update(fanout, run.live);
  });
  runs.set(child, run);
  return run;
}

const STATES = ["pending", "running", "done", "failed", "interrupted", "skipped", "limited"];
const STATE = Object.fromEntries(STATES.map((name, code) => [name, code]));

// Items holds a FANOUT's items as columns. Call n is at index n - 1.
class Items {
  constructor(total) {
    this.total = total;
    this.recorded = new Uint8Array(total);
    this.start = new Float64Array(total).fill(-1);
    this.duration = new Float64Array(total);
    this.tokens = new Float64Array(total);
    this.cost = new Float64Array(total).fill(NaN);
  }

  update({ ids, changed, limited, failures }, live) {
    this.ids ??= ids;
    changed.call?.forEach((call, row) => {
      const i = call - 1;
      this.recorded[i] = changed.state[row];
      this.start[i] = changed.start[row];
      this.duration[i] = changed.duration[row];
      this.tokens[i] = changed.tokens[row];
      this.cost[i] = changed.cost[row] < 0 ? NaN : changed.cost[row] / 1e9;
    });
    const dead = { [STATE.running]: STATE.interrupted, [STATE.pending]: STATE.skipped };
    this.state = this.recorded.map((state) => (live ? state : dead[state] ?? state));
    limited?.forEach((call) => (this.state[call - 1] = STATE.limited));
    this.group = new Int16Array(this.total).fill(-1);
    failures?.forEach(({ calls }, group) => calls.forEach((call) => (this.group[call - 1] = group)));
    this.sum();
  }

  sum() {
    const counts = STATES.map(() => 0);
    this.usage = { total: 0, cost_usd: null };
    for (let i = 0; i < this.total; i++) {
      counts[this.state[i]]++;
      this.usage.total += this.tokens[i];
      if (this.cost[i] >= 0) this.usage.cost_usd += this.cost[i];
    }
    this.counts = Object.fromEntries(STATES.map((name, code) => [name, counts[code]]));
  }

  name(i) {
    return this.ids?.[i] ?? `#${i + 1}`;
  }

  started(i) {
    return this.state[i] !== STATE.pending && this.state[i] !== STATE.skipped;
  }

  // took is how long an item ran, given how long its FANOUT has.
  took(i, elapsed) {
    return this.recorded[i] === STATE.running ? elapsed - this.start[i] : this.duration[i];
  }
}
