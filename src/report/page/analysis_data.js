/* The analysis page's data, unpacked from #data. */
const [CAP, CORE, MEMORY] = [0, 1, 2];
const [PARETO, BEST, REFERENCE, TIE, ALLOWED, SHARED] = [8, 32, 64, 128, 256, 512];
const AXES = ["power cap (W)", "core clock (MHz)", "memory clock (MHz)"];
const COLOURS = ["#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#5d3a9b", "#56b4e9", "#444444"];
const SHAPES = ["circle", "rect", "triangle"];
const MAX_MAP_STEPS = 12, MAX_MAPS = 6, MAX_THIN_LINES = 120, MAX_SPREAD = 5, MAX_SPARSE_POINTS = 24;
const rounded = (value) => (value == null ? "–" : value.toLocaleString("en", { maximumSignificantDigits: 4 }));
const percent = (value) => (value == null ? "–" : `${(Math.round(1000 * value) / 10 + 0).toFixed(1)}%`);
const gain = (ratio) => 100 * (ratio - 1);
const groupBy = (items, key) => {
  const groups = new Map();
  for (const item of items) (groups.get(key(item)) ?? groups.set(key(item), []).get(key(item))).push(item);
  return [...groups.values()];
};

/* Speed, power and efficiency are ratios to the reference, so that unlike workloads share an axis. */
function unpack(rows) {
  const points = rows.map(([marks, cap, core, memory, observed, watts, counted, throughput, speedMargin, meritMargin]) =>
    ({ marks, setting: [cap, core, memory], observed, watts, counted, throughput, speedMargin, meritMargin }));
  const reference = points.find((point) => point.marks & REFERENCE);
  for (const point of points) {
    point.reference = reference;
    point.speed = point.throughput / reference.throughput;
    point.power = point.watts / reference.watts;
    point.efficiency = (point.speed * reference.counted) / point.counted;
  }
  return points;
}

/* A GPU's workloads together, weighed as in the recommendation, at the settings that most of them have. */
function average(members) {
  const repeats = groupBy(members.flatMap((member) => member.points), (point) =>
    String([point.setting, point.setting.every((value) => value == null) && !(point.marks & REFERENCE) && point.observed]));
  const ways = groupBy(repeats, ([point]) => String(point.setting.map((value) => value == null)));
  return ways.flatMap((way) => {
    const most = Math.max(...way.map((points) => points.length));
    return way.filter((points) => 2 * points.length > most).map((points) => {
      const mean = (value) => points.reduce((sum, point) => sum + value(point), 0) / points.length;
      const speed = 1 / mean((point) => 1 / point.speed);
      const energy = (key) => mean((point) => point[key] / point.speed) / mean((point) => point.reference[key]);
      const marks = points.reduce((all, point) => all & point.marks, ~(BEST | TIE));
      const observed = points.every((point) => point.observed) ? mean((point) => point.observed) : null;
      return { setting: points[0].setting, marks: marks | (marks & SHARED ? BEST : 0), observed, speed,
               power: speed * energy("watts"), efficiency: 1 / energy("counted") };
    });
  });
}

data.gpus.forEach((gpu, index) => {
  gpu.colour = COLOURS[index % COLOURS.length];
  gpu.shape = SHAPES[Math.floor(index / COLOURS.length) % SHAPES.length];
  for (const member of gpu.members) Object.assign(member, { owner: gpu, points: unpack(member.points) });
  gpu.drawn = gpu.members.filter((member) => member.points.length > 0);
  gpu.shown = gpu.drawn.length > 0;
});
const everyMember = data.gpus.flatMap((gpu) => gpu.members);
