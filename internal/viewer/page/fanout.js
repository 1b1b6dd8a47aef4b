const STATE_ORDER = ["done", "failed", "running", "limited", "interrupted", "skipped", "pending"];
const MOST_SLOW = 6;

const groupKey = ({ cause, reason }) => `${cause} ${reason}`;

// FanoutView is a FANOUT's card. It lasts while its run is followed, and keeps
// the filters that were chosen.
class FanoutView {
  constructor() {
    this.head = el(".stack");
    this.chips = el(".row.wrap");
    this.side = el(".stack.tight");
    this.matches = el("p.soft");
    this.search = el("input.search.push", { type: "search", placeholder: "Find an item", "aria-label": "Find an item by id" });
    this.grid = new Grid(this);
    this.root = el("section.card.stack", this.head,
      el(".split.items", el(".stack", el(".row.wrap", this.chips, this.search), this.grid.root, this.matches), this.side));
    this.search.addEventListener("input", () => this.refilter());
    this.search.addEventListener("keydown", ({ key }) => key === "Enter" && this.grid.open(0));
    this.root.addEventListener("click", ({ target }) => this.choose(target.closest("button")?.dataset));
  }

  update(run, fanout) {
    Object.assign(this, { run, fanout });
    const { items, failures = [] } = fanout, present = STATE_ORDER.filter((state) => items.counts[state] > 0 || state === this.state);
    show(this.head,
      el(".row.wrap", el("h2", fanout.stage), el("span.soft", facts(`${plural(fanout.total, "item")} through ${fanout.subflow}`,
        `${count(fanout.width)} at once`, fanout.carried > 0 && `${count(fanout.carried)} carried over`, spent(items.usage)))),
      el(".meter", present.filter((state) => state !== "pending" && items.counts[state] > 0)
        .map((state) => el(`.${state}`, { style: { width: percent(items.counts[state] / fanout.total) } }))));
    show(this.chips, present.map((state) => el("button.chip", { "data-state": state, "aria-pressed": String(state === this.state) },
      dot(state), el("b", count(items.counts[state])), STATE_WORDS[state])));
    show(this.side, failures.length ? this.reasons() : this.slowest());
    const shown = this.filtered();
    show(this.matches, shown.length < fanout.total ? `${count(shown.length)} of ${plural(fanout.total, "item")} match.` : "Choose an item to see its run.");
    this.grid.set(shown);
  }

  choose({ state, group } = {}) {
    if (!state && !group) return;
    const reason = group && groupKey(this.fanout.failures[group]);
    this.state = state === this.state ? undefined : state;
    this.reason = reason === this.reason ? undefined : reason;
    this.refilter();
  }

  refilter() {
    this.grid.root.scrollTop = 0;
    this.update(this.run, this.fanout);
  }

  filtered() {
    const { items, failures = [] } = this.fanout, word = this.search.value.trim().toLowerCase();
    const group = failures.findIndex((failure) => groupKey(failure) === this.reason), state = STATE[this.state], shown = [];
    for (let i = 0; i < items.total; i++) {
      if ((!this.state || items.state[i] === state) && (group < 0 || items.group[i] === group) &&
        (!word || items.name(i).toLowerCase().includes(word))) shown.push(i);
    }
    return shown;
  }

  reasons() {
    const { items, failures, ungrouped } = this.fanout;
    return [
      el("h3", "Why items failed"),
      el(".reasons.stack.tight", failures.map((failure, group) =>
        el("button.reason", { "data-group": group, "aria-pressed": String(groupKey(failure) === this.reason) },
          el("span.row", el("b", count(failure.calls.length)), failure.cause, el("span.soft.push.clip", `first: ${items.name(failure.calls[0] - 1)}`)),
          el("span.why.soft", failure.reason.trim()))),
        ungrouped > 0 && el("p.soft", `And ${count(ungrouped)} for rarer reasons; each item's page has its own.`)),
    ];
  }

  slowest() {
    const { items } = this.fanout, slow = [];
    items.duration.forEach((took, i) => {
      if (took <= (slow.length < MOST_SLOW ? 0 : items.duration[slow.at(-1)])) return;
      slow.push(i);
      slow.sort((a, b) => items.duration[b] - items.duration[a]).splice(MOST_SLOW);
    });
    return slow.length > 0 && [el("h3", "Slowest items"), slow.map((i) =>
      el(".row", el("a.clip", { href: itemLink(this.run, this.fanout, i) }, items.name(i)), el("span.soft.push", duration(items.duration[i]))))];
  }

  describe(i) {
    const { items, failures, start, end } = this.fanout, state = STATES[items.state[i]], failure = failures?.[items.group[i]];
    return [
      el(".row", dot(state), el("b", items.name(i))),
      el(".soft", facts(STATE_WORDS[state], items.start[i] >= 0 && duration(items.took(i, (end ?? this.run.until) - start)),
        spent({ total: items.tokens[i], cost_usd: items.cost[i] >= 0 ? items.cost[i] : null }))),
      failure && el("", `${failure.cause}: ${failure.reason.slice(0, 200)}`),
    ];
  }
}
