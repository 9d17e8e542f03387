/* Runs the last script of a report against a stand-in for the browser and for Chart.js, and prints what it drew. */
const page = require("fs").readFileSync(process.argv[2], "utf8");
const charts = [], rows = [], nothing = () => {};

function createElement(tag) {
  const element = {
    children: [], selectedIndex: 0, style: { setProperty: nothing },
    setAttribute: nothing, addEventListener: nothing, append: nothing, add: nothing, replaceChildren: nothing,
    hasChildNodes: () => element.children.length > 0,
    appendChild(child) {
      Object.assign(child, { parentNode: element, previousSibling: element.children.at(-1) });
      element.children.push(child);
      return child;
    },
  };
  if (tag === "tr") rows.push(element);
  return element;
}

function Chart(canvas, { data: { datasets }, options: { scales } }) {
  this.canvas = canvas;
  charts.push({ x: scales.x, y: scales.y, datasets });
}

const getElementById = () => Object.assign(createElement("div"), { textContent: page.match(/id="data">(.*?)<\/script>/)[1] });
const script = page.slice(page.lastIndexOf("<script>") + "<script>".length, page.lastIndexOf("</script>"));
require("vm").runInNewContext(script, { document: { createElement, getElementById }, window: { scrollTo: nothing }, Chart, Option: Object });
console.log(JSON.stringify({ charts, rows: rows.map((row) => row.children.map((cell) => cell.textContent)) }));
