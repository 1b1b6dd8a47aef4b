const count = (n) => n.toLocaleString("en-US");
const plural = (n, noun) => `${count(n)} ${noun}${n === 1 ? "" : "s"}`;
const rough = (n) => n.toLocaleString("en-US", { notation: "compact", maximumSignificantDigits: 3 });
const moment = (ms) => new Date(ms).toLocaleString(undefined, { dateStyle: "medium", timeStyle: "medium" });
const capital = (word) => word[0].toUpperCase() + word.slice(1);
const facts = (...all) => all.flat().filter(Boolean).join(" · ");

function dollars(usd) {
  if (usd > 0 && usd < 0.0001) return "<$0.0001";
  const digits = usd > 0 && usd < 0.1 ? 4 : 2;
  return usd.toLocaleString("en-US", { style: "currency", currency: "USD", minimumFractionDigits: digits });
}

function duration(ms) {
  const seconds = Math.round(ms / 1000), minutes = Math.floor(seconds / 60);
  if (ms < 1000) return `${Math.max(Math.round(ms), 0)} ms`;
  if (ms < 9950) return `${(ms / 1000).toFixed(1)} s`;
  if (seconds < 60) return `${seconds} s`;
  return minutes < 60 ? `${minutes} min ${seconds % 60} s` : `${Math.floor(minutes / 60)} h ${minutes % 60} min`;
}

const spent = (usage) => [usage.total > 0 && `${rough(usage.total)} tokens`, usage.cost_usd != null && dollars(usage.cost_usd)];

const STATE_WORDS = {
  done: "done", failed: "failed", running: "running", limited: "rate-limited",
  interrupted: "interrupted", skipped: "skipped", pending: "waiting",
};

// stateOf places anything that has an ending, or will have one if its run lives.
function stateOf(ending, live) {
  if (!ending) return live ? "running" : "interrupted";
  if (ending.cause === "success") return "done";
  return ending.cause === "signal" ? "interrupted" : "failed";
}

function stageState(stage, run) {
  if (stage.carried) return "done";
  return stage.waiting && run.live ? "limited" : stateOf(stage.ending, run.live);
}

const stageName = (stage) => stage.stage + (stage.repeat ? ` #${stage.repeat}` : "");

function stageFacts(stage, run) {
  if (stage.carried) return "carried over";
  return facts(duration((stage.end ?? run.until) - stage.attempts[0]),
    stage.attempts.length > 1 && plural(stage.attempts.length, "attempt"), spent(stage.usage));
}
