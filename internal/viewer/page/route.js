// The address's fragment says what is shown: child, then stage, repeat, tab and
// from (the first message of the transcript). A stage of "" is a closed panel.
const route = () => Object.fromEntries(new URLSearchParams(location.hash.slice(1)));

function link(place) {
  return "#" + new URLSearchParams(Object.entries(place).filter(([name, value]) => value || (name === "stage" && value === "")));
}

const stageLink = (run, stage, more) => link({ child: run.child, stage: stage.stage, repeat: stage.repeat, ...more });
const childLink = (run, dir) => link({ child: run.child ? `${run.child}/${dir}` : dir });
const itemLink = (run, fanout, i) => childLink(run, `${fanout.dir}/${i + 1}`);

// lineage lists the directories from the root's down to a child's.
function lineage(child) {
  const ends = [...child.matchAll(/\/\d+\/\d+\/subflows\/\d+(?=\/stages\/|$)/g)];
  return ["", ...ends.map((end) => child.slice(0, end.index + end[0].length))];
}

// childName is what a parent calls the child in a directory.
function childName(parent, child) {
  const dir = parent.child ? child.slice(parent.child.length + 1) : child;
  const call = Number(dir.slice(dir.lastIndexOf("/") + 1));
  const fanout = parent.fanouts.find((f) => dir === `${f.dir}/${call}`);
  if (fanout) return fanout.items.name(call - 1);
  return `${parent.calls.find((c) => c.child === dir)?.flow ?? "call"} #${call}`;
}

// chosenStage is the one in the address. A child opens on where it got to.
function chosenStage(run, place) {
  if (place.stage === undefined && run.child && !run.fanouts.length && innerWidth > 900) {
    return run.stages.findLast((stage) => stage.stage === run.endedAt) ?? run.stages.at(-1);
  }
  return run.stages.find((stage) => stage.stage === place.stage && stage.repeat === Number(place.repeat ?? 0));
}
