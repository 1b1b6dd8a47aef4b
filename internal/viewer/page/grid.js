const GRID_HEIGHT = 300;
const MOST_LABELLED = 60;

// Grid draws one cell for each of some items, and only the rows in view.
class Grid {
  constructor(view) {
    this.view = view;
    this.shown = []; // indexes of items
    this.cursor = -1; // a place in shown
    this.canvas = el("canvas");
    this.spacer = el("");
    this.root = el(".grid", { tabindex: 0, role: "application", "aria-label": "Items. Arrow keys choose one and Enter opens it." }, this.canvas, this.spacer);
    this.root.addEventListener("scroll", () => this.draw(), { passive: true });
    this.root.addEventListener("keydown", (event) => this.press(event));
    this.root.addEventListener("blur", () => this.point(-1));
    this.canvas.addEventListener("pointermove", (event) => this.point(this.at(event)));
    this.canvas.addEventListener("pointerleave", () => this.point(-1));
    this.canvas.addEventListener("click", (event) => this.open(this.at(event)));
  }

  set(shown) {
    const width = this.root.clientWidth;
    this.shown = shown;
    this.labelled = shown.length <= MOST_LABELLED;
    const side = Math.min(Math.max(Math.floor(Math.sqrt((width * (GRID_HEIGHT - 30)) / shown.length)), 7), 24);
    this.columns = Math.max(Math.floor(width / (this.labelled ? 150 : side)), 1);
    this.across = this.labelled ? Math.floor(width / this.columns) : side;
    this.down = this.labelled ? 34 : side;
    const height = Math.ceil(shown.length / this.columns) * this.down;
    this.canvas.style.height = `${Math.min(height, GRID_HEIGHT)}px`;
    this.spacer.style.height = `${Math.max(height - GRID_HEIGHT, 0)}px`;
    this.draw();
  }

  corner(place) {
    return [(place % this.columns) * this.across, Math.floor(place / this.columns) * this.down - this.root.scrollTop];
  }

  draw() {
    const { context, height, colour } = pen(this.canvas), { items } = this.view.fanout;
    const top = this.root.scrollTop, gap = this.labelled ? 5 : this.down > 12 ? 2 : 1;
    const first = Math.max(Math.floor(top / this.down), 0) * this.columns;
    const last = Math.min(Math.ceil((top + height) / this.down) * this.columns, this.shown.length);
    const colours = STATES.map(colour), ink = colour("ink");
    context.font = `12.5px ${getComputedStyle(this.root).fontFamily}`;
    for (let place = first, painted = -1; place < last; place++) {
      const i = this.shown[place], [x, y] = this.corner(place);
      if (this.labelled || items.state[i] !== painted) context.fillStyle = colours[(painted = items.state[i])];
      if (this.labelled) drawTile(context, x, y, this.across - gap, this.down - gap, inert(items.name(i)), ink);
      else context.fillRect(x, y, this.across - gap, this.down - gap);
    }
    if (this.cursor >= 0 && this.cursor < this.shown.length) {
      const [x, y] = this.corner(this.cursor);
      context.strokeStyle = ink;
      context.strokeRect(x + 0.5, y + 0.5, this.across - gap - 1, this.down - gap - 1);
    }
  }

  at({ offsetX, offsetY }) {
    const column = Math.floor(offsetX / this.across);
    const place = Math.floor((offsetY + this.root.scrollTop) / this.down) * this.columns + column;
    return column < this.columns && place < this.shown.length ? place : -1;
  }

  point(place) {
    if (place === this.cursor) return;
    const tip = byId("tip");
    this.cursor = place;
    this.draw();
    tip.hidden = place < 0;
    this.canvas.style.cursor = place >= 0 && this.view.fanout.items.started(this.shown[place]) ? "pointer" : "";
    if (place < 0) return;
    show(tip, this.view.describe(this.shown[place]));
    const box = this.canvas.getBoundingClientRect(), [x, y] = this.corner(place), below = box.top + y + this.down + 6;
    tip.style.left = `${Math.max(Math.min(box.left + x, innerWidth - tip.offsetWidth - 16), 0)}px`;
    tip.style.top = `${below + tip.offsetHeight < innerHeight ? below : box.top + y - tip.offsetHeight - 6}px`;
  }

  press(event) {
    const step = { ArrowLeft: -1, ArrowRight: 1, ArrowUp: -this.columns, ArrowDown: this.columns, Home: -Infinity, End: Infinity }[event.key];
    if (event.key === "Enter") this.open(this.cursor);
    if (!step || !this.shown.length) return;
    event.preventDefault();
    const place = Math.min(Math.max(this.cursor + step, 0), this.shown.length - 1), [, y] = this.corner(place);
    this.root.scrollTop += Math.min(y, 0) + Math.max(y + this.down - this.root.clientHeight, 0);
    this.point(place);
  }

  open(place) {
    const { run, fanout } = this.view, i = this.shown[place];
    if (i === undefined || !fanout.items.started(i)) return;
    this.point(-1);
    location.hash = itemLink(run, fanout, i);
  }
}

function drawTile(context, x, y, width, height, name, ink) {
  context.globalAlpha = 0.16;
  context.beginPath();
  context.roundRect(x, y, width, height, 6);
  context.fill();
  context.globalAlpha = 1;
  context.beginPath();
  context.arc(x + 13, y + height / 2, 4, 0, 2 * Math.PI);
  context.fill();
  let label = name.slice(0, 60);
  while (label.length > 1 && context.measureText(label).width > width - 30) label = label.slice(0, -2) + "…";
  context.fillStyle = ink;
  context.fillText(label, x + 23, y + height / 2 + 4.5);
}
