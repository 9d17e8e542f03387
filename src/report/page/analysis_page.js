/* The analysis page's long tables, and the controls that redraw its charts. */
function longTable(parent, title, note, columns, rows) {
  add(parent, "h2", title);
  add(parent, "p", note, "note");
  const table = add(add(parent, "div", "", "scroll long"), "table", "", "wrap");
  const used = columns.filter(([, value]) => rows.some((row) => !["–", "", null].includes(value(row))));
  const head = add(add(table, "thead", ""), "tr", ""), body = add(table, "tbody", "");
  for (const [name, , style] of used) add(head, "th", name, style);
  for (const row of rows) {
    const line = add(body, "tr", "");
    used.forEach(([, value, style], index) => (add(line, index ? "td" : "th", value(row) ?? "–", style).title = value(row) ?? ""));
  }
}

function drawTables(parent) {
  const workload = ["Workload", (row) => row.workload, "text"];
  const best = ["Best setting", (row) => row.best_words || row.problem, "text"];
  const saved = ["Energy saved", (row) => percent(row.best?.energy_saved)];
  const hosted = groupBy(everyMember.filter((row) => row.host || row.platform || row.driver), (row) => JSON.stringify([row.gpu, row.workload]));
  for (const rows of hosted)
    for (const row of rows) row.relative = rows.length > 1 && row.reference && rows[0].reference && row.reference_words === rows[0].reference_words
      ? row.reference.throughput / rows[0].reference.throughput : null;
  if (hosted.length > 0)
    longTable(parent, "Hosts side by side", "Throughput is at the reference settings, and is compared with the first host's where those are the same.", [
      workload, ["GPU", (row) => row.gpu, "text"], ["Host", (row) => row.host, "text"], ["Platform", (row) => row.platform, "text"],
      ["Driver", (row) => row.driver, "text"], ["CPU load", (row) => percent(row.cpu_load)], ["CPU MHz", (row) => rounded(row.cpu_mhz)],
      ["Host W", (row) => rounded(row.best?.host_w)], ["Throughput", (row) => rounded(row.reference?.throughput)],
      ["Of the first", (row) => percent(row.relative)], best, saved], hosted.flat());
  const sample = everyMember.length < data.workloads
    ? ` This table and the charts show an even sample of ${everyMember.length} of the ${data.workloads}; --json has them all.` : "";
  const thinned = everyMember.some((row) => row.settings > data.room) ? ` The charts draw at most ${data.room} settings of each.` : "";
  longTable(parent, "Each workload", `Power and throughput are at the best setting.${sample}${thinned}`, [
    workload, ["GPU", (row) => (data.gpus.length > 1 ? row.owner.label : ""), "text"], best,
    ["Watts", (row) => rounded(row.best?.power_w)], ["Throughput", (row) => rounded(row.best?.throughput)], saved,
    ["Throughput lost", (row) => percent(row.best?.throughput_lost)], ["Settings as good", (row) => (row.repeated ? row.tie_count : null)],
    ["Reference", (row) => row.reference_words, "text"]], everyMember);
}

const host = document.getElementById("charts"), fleet = document.getElementById("fleet");
const controls = add(host, "div", "", "controls picker"), sweeps = add(host, "div", "");
const names = [...new Set(data.gpus.flatMap((gpu) => gpu.drawn.map((member) => member.workload)))];
const menu = add(add(controls, "label", "Workload "), "select", "");
if (names.length > 1) menu.add(new Option(`all ${names.length}, relative to each one's reference`));
for (const name of names) menu.add(new Option(name));
let charts = [];
function draw() {
  const { scrollX, scrollY } = window;
  for (const chart of charts) chart?.destroy();
  sweeps.replaceChildren();
  fleet.replaceChildren();
  charts = [...drawSweeps(sweeps, names[menu.selectedIndex - (names.length > 1)]), ...drawFleet(fleet)];
  window.scrollTo(scrollX, scrollY);
}
for (const gpu of data.gpus.filter((one) => one.shown)) {
  const label = add(controls, "label", "");
  const box = Object.assign(add(label, "input", ""), { type: "checkbox", checked: true });
  add(label, "span", ` ${"●■▲"[SHAPES.indexOf(gpu.shape)]} `).style.color = gpu.colour;
  label.append(gpu.label);
  box.addEventListener("change", () => {
    gpu.shown = box.checked;
    draw();
  });
}
menu.addEventListener("change", draw);
draw();
drawTables(document.getElementById("tables"));
